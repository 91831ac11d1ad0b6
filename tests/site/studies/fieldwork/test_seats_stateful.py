"""Whatever people and the researcher do, in whatever order, the design stays whole."""

from collections import Counter
from contextlib import suppress

import pytest
from django.db import transaction
from django.utils import timezone
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from annotation_site.studies.errors import Refused
from annotation_site.studies.models import Answer, Sitting
from annotation_site.studies.services.fieldwork import decisions, remarks
from annotation_site.studies.services.fieldwork.progress import find_progress
from annotation_site.studies.services.setup import lifecycle
from tests.support.studies import careless, honest, join, make_study, rate

DESIGN = {"annotators": 4, "main_pairs": 4, "raters_per_pair": 3, "halo_pairs": 0, "repeats": 0}
someone = st.integers(0, 50)
with_people = precondition(lambda crowd: crowd.tokens)


class Crowd(RuleBasedStateMachine):
    def __init__(self, study):
        super().__init__()
        self.before = transaction.savepoint()
        self.study, self.tokens, self.arrivals = study, [], 0

    def sitting(self, number):
        return Sitting.objects.get(token=self.tokens[number % len(self.tokens)])

    def raters_per_pair(self):
        counted = Answer.objects.filter(sitting__counted=True, item__kind="main")
        return Counter(pair for pair, _ in set(counted.values_list("item__pair", "sitting")))

    @rule(people=st.integers(1, 4))
    def arrive(self, people):
        for _ in range(people):
            self.arrivals += 1
            with suppress(Refused):
                self.tokens.append(join(self.study, f"id{self.arrivals}"))

    @with_people
    @rule(who=someone, pairs=st.sampled_from([1, None]), rater=st.sampled_from([honest, honest, careless]))
    def answer_or_return(self, who, pairs, rater):
        rate(self.sitting(who).token, rater, pairs)

    @with_people
    @rule(who=someone)
    def idle(self, who):
        Sitting.objects.filter(pk=self.sitting(who).pk).update(idle_at=timezone.now())

    @with_people
    @rule(who=someone)
    def exclude_or_reinstate(self, who):
        sitting = self.sitting(who)
        (decisions.reinstate if sitting.excluded else decisions.exclude)(
            self.study, sitting.pseudonym, "", None
        )

    @with_people
    @rule(who=someone, erased=st.booleans())
    def leave(self, who, erased):
        sitting = self.sitting(who)
        if erased:
            self.tokens.remove(sitting.token)
            decisions.erase(self.study, sitting.pseudonym, None)
        else:
            remarks.withdraw(find_progress(sitting.token))

    @invariant()
    def no_pair_has_too_many_raters_and_no_good_work_is_wasted(self):
        assert max(self.raters_per_pair().values(), default=0) <= 3
        acceptable = self.study.sittings.filter(state="finished", excluded=False)
        counted = self.study.sittings.filter(counted=True)
        assert sorted(counted.values_list("seat")) == sorted(set(acceptable.values_list("seat")))

    def teardown(self):
        """From any state, honest newcomers can finish the study."""
        try:
            self.study.sittings.update(idle_at=timezone.now())
            while self.study.sittings.filter(counted=True).count() < 4:
                lifecycle.open_study(self.study)
                self.arrivals += 1
                assert rate(join(self.study, f"id{self.arrivals}")).counted
            assert list(self.raters_per_pair().values()) == [3] * 4
        finally:
            transaction.savepoint_rollback(self.before)


@pytest.mark.django_db
@pytest.mark.parametrize("service", ["none", "custom"])
def test_no_pair_has_more_than_three_raters_and_a_finished_study_has_exactly_three(service):
    study = make_study(design=DESIGN, recruiting={"service": service})
    run_state_machine_as_test(
        lambda: Crowd(study), settings=settings(max_examples=12, stateful_step_count=30)
    )
