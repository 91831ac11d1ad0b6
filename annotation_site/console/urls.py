from functools import partial

from django.urls import include, path

from annotation_site.console import accounts, annotators, dashboard, manage, pairs, results, studies, waves
from annotation_site.console.pages import OpenPage, PrivatePage
from annotation_site.console.setup import data, design, launch, questions, wording
from annotation_site.studies.services.results.export import ExportFile

# Route name: (address under the study's own, page).
STUDY_PAGES = {
    "study": ("", PrivatePage(studies.resume)),
    # Setting up
    "data": (
        "data/",
        PrivatePage(data.show, add=data.add, remove=data.remove, settle=data.settle, confirm=data.confirm),
    ),
    "file": ("data/<int:upload>/", PrivatePage(data.show_file, save=data.save_file)),
    "design": ("design/", PrivatePage(design.show, save=design.save)),
    "forecast": ("design/forecast/", PrivatePage(design.show_forecast)),
    "questions": (
        "questions/",
        PrivatePage(
            questions.show,
            move_scale=questions.move_scale,
            rounds=questions.save_rounds,
            move_round=questions.move_round,
            move_practice=questions.move_practice,
            restore_practice=questions.restore_practice,
        ),
    ),
    "scale": (
        "questions/scale/",
        PrivatePage(questions.show_scale, save=questions.save_scale, remove=questions.remove_scale),
    ),
    "practice": (
        "questions/practice/",
        PrivatePage(questions.show_practice, save=questions.save_practice, remove=questions.remove_practice),
    ),
    "wording": ("wording/", PrivatePage(wording.show, save=wording.save)),
    "pairs": ("pairs/", PrivatePage(pairs.show_all, build=pairs.build, swap=pairs.swap)),
    "pair": ("pair/", PrivatePage(pairs.show_one, leave_out=pairs.leave_out, restore=pairs.restore)),
    "launch": (
        "launch/",
        PrivatePage(
            launch.show,
            save=launch.save,
            preview=launch.preview,
            open=launch.open_study,
            close=launch.close_study,
            invite=launch.invite,
            revoke=launch.revoke,
            replace_link=launch.replace_link,
        ),
    ),
    "invitations": ("invitations.csv", PrivatePage(launch.invitations)),
    # Running
    "dashboard": ("dashboard/", PrivatePage(dashboard.show)),
    "annotators": ("annotators/", PrivatePage(annotators.show_all, exclude=annotators.exclude_several)),
    "annotator": (
        "annotators/<slug:pseudonym>/",
        PrivatePage(
            annotators.show_one,
            exclude=annotators.exclude,
            reinstate=annotators.reinstate,
            erase=annotators.erase,
        ),
    ),
    "approvals": ("approvals.txt", PrivatePage(annotators.approvals)),
    "allow_list": ("allow-list.txt", PrivatePage(annotators.allow_list)),
    "bonuses": ("bonuses.txt", PrivatePage(annotators.bonuses)),
    "extend": ("extend/", PrivatePage(waves.show, extend=waves.extend)),
    "job": ("jobs/<int:job_id>/", PrivatePage(studies.show_job, retry=studies.retry_job)),
    # Leaving with the results
    "results": (
        "results/",
        PrivatePage(
            results.show,
            report=results.build,
            scores=results.add_scores,
            remove_metric=results.remove_metric,
            rescore=results.rescore,
            judge=results.judge,
            remove_judge=results.remove_judge,
        ),
    ),
    "bundle": ("bundle.zip", PrivatePage(partial(results.export, kind=ExportFile.BUNDLE))),
    "workbook": ("workbook.xlsx", PrivatePage(partial(results.export, kind=ExportFile.WORKBOOK))),
    "report": ("reports/<int:report_id>/", PrivatePage(results.report)),
    "report_folder": ("reports/<int:report_id>.zip", PrivatePage(results.report_folder)),
    "manage": (
        "manage/",
        PrivatePage(
            manage.show,
            share=manage.share,
            share_by_link=manage.share_by_link,
            revoke_link=manage.revoke_link,
            unshare=manage.unshare,
            load=manage.load_settings,
            clone=manage.clone,
            delete=manage.delete,
        ),
    ),
    "settings_file": ("study.toml", PrivatePage(manage.settings_file)),
}

app_name = "console"
urlpatterns = [
    path("", PrivatePage(studies.show_all), name="studies"),
    path("new/", PrivatePage(studies.show_new, create=studies.create), name="new"),
    path("import/", PrivatePage(studies.show_import, upload=studies.import_ratings), name="import"),
    path(
        "studies/<slug:study>/",
        include([path(address, page, name=name) for name, (address, page) in STUDY_PAGES.items()]),
    ),
    path(
        "account/",
        PrivatePage(
            accounts.show, password=accounts.change_password, token=accounts.token, sign_out=accounts.sign_out
        ),
        name="account",
    ),
    path("sign-in/", OpenPage(accounts.show_sign_in, sign_in=accounts.sign_in), name="sign_in"),
    path(
        "enter/<slug:secret>/",
        OpenPage(accounts.show_link, enter=accounts.enter, join=accounts.join),
        name="enter",
    ),
    path("rehearsal/<slug:secret>/", OpenPage(results.rehearsal_report), name="rehearsal_report"),
]
