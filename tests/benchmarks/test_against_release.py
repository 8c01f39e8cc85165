from benchmarks.against_release import with_general_responses
from tests.readers.forums import PART_ONE, PART_TWO, as_v2, note, read_dump, review


def test_every_second_answered_paper_gets_its_longest_answer_as_a_general_response(tmp_path):
    notes = []
    for paper in "abcd":
        notes.append(review(f"{paper}1", forum=paper))
        for number, text in enumerate([PART_TWO, PART_ONE] if paper != "b" else []):
            notes.append(
                note(f"{paper}1-{number}", f"{paper}1", "Authors", 9, forum=paper, comment=text)
            )
    records = list(read_dump(tmp_path, with_general_responses(map(as_v2, notes))))
    assert [each.general_response for each in records] == [PART_ONE, None, None, PART_ONE]
    assert [len(each.rebuttal_notes) for each in records] == [2, 0, 2, 2]
