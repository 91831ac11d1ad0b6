import json

import pytest

from analysis.errors import InputError
from analysis.tables.options import TextOptions
from analysis.tables.reader import Upload
from analysis.tables.texts import read_texts


def csv(text, name="in.csv"):
    return Upload(name, text.encode())


def test_other_spellings_lists_and_file_names():
    first = csv("Instruction,Output,Generator\nWhy?,  Because. ,m1\nHow?,So.,m1")
    second = csv(json.dumps({"question": "Why? ", "generations": ["One", "Two"]}), "folder/llama-3.1.jsonl")

    frame = read_texts([first, second]).frame

    assert frame[["prompt_id", "model", "response"]].to_numpy().tolist() == [
        ["q001", "m1", "  Because. "],
        ["q002", "m1", "So."],
        ["q001", "llama-3.1", "One"],
        ["q001", "llama-3.1", "Two"],
    ]


def test_pairs_keep_their_ids_and_columns_can_be_mapped():
    texts = read_texts(
        [csv("pair_id,Left,text_b,kind\n007,a,b,Halo\n7,c,d,")], TextOptions(columns={"response_a": "left"})
    )
    assert texts.kind == "pairs"
    assert texts.frame[["pair_id", "response_a", "kind"]].to_numpy().tolist() == [
        ["007", "a", "halo"],
        ["7", "c", ""],
    ]


def test_made_up_prompt_ids_avoid_the_given_ones():
    frame = read_texts([csv("prompt_id,prompt,response\nq001,A,x\n,B,y\n,A,z")]).frame
    assert frame["prompt_id"].tolist() == ["q001", "q002", "q001"]


def test_one_empty_response_among_many_is_skipped_with_a_note():
    texts = read_texts([csv("prompt,response\n" + "p,r\n" * 999 + "p, \n")])
    assert (len(texts.frame), texts.notes) == (999, ["in.csv, row 1001: skipped 1 empty response."])


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("prompt,reply\na,b", "no response column among 'prompt', 'reply'.*--column response="),
        ("text_a,text_b,kind\na,b,main\nc,d,repeat", "row 3: 'repeat' is not a kind.*--column kind=$"),
        ("response\na", "no prompt column"),
        ("response_a,b\na,b", "no response_b column"),
        ("prompt,response\na,b\nc,", "row 3: the response is empty"),
        ("prompt,response\na,b\n,c", "row 3: the prompt is empty"),
        ("prompt,answer,output\na,b,c", "output, answer could each be the response"),
        ("prompt_id,prompt,response\n1,a,b\n1,c,d", "row 3: prompt_id '1' already names another prompt"),
        ("pair_id,text_a,text_b\n1,a,b\n1,c,d", "rows 2, 3: the pair_id '1' is used twice"),
        ("prompt,response\na," + "b" * 500_001, "row 2: response is over 500,000 characters"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_names_its_row_and_remedy(content, message):
    with pytest.raises(InputError, match=message):
        read_texts([csv(content)])


def test_a_chat_message_is_not_taken_for_a_text():
    row = {"prompt": "Why?", "response": {"role": "assistant", "content": "So."}, "usage": {"tokens": 2}}
    with pytest.raises(InputError, match="row 1: response is a list or an object"):
        read_texts([csv(json.dumps(row), "a.jsonl")])


def test_responses_and_pairs_do_not_mix():
    with pytest.raises(InputError, match=r"b\.csv holds pairs but a\.csv responses"):
        read_texts([csv("prompt,response\na,b", "a.csv"), csv("text_a,text_b\na,b", "b.csv")])
