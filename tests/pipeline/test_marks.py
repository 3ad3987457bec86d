import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from lessongrader.export.uploads import export
from lessongrader.pipeline import folder
from lessongrader.pipeline.marks import ConflictError, Edit, MarkFile, read_marks, version
from lessongrader.result import marking
from lessongrader.result.model import Prose, ShownCell


@pytest.mark.parametrize("target", ["duel", "duel/b"])
def test_a_mark_edited_to_more_than_the_maximum_is_not_exported(stored, target):
    stored.add("a")
    stored.mark("a", 2)
    stored.mark("a", 2, "duel/b", "By hand.")
    export(stored.out)
    assert stored.grades()["a"]["total"] == "8"
    marks = json.loads((stored.out / folder.MARKS).read_text())
    marks["students"]["a"][target]["points"] = 100
    (stored.out / folder.MARKS).write_text(json.dumps(marks))
    export(stored.out)
    assert (stored.grades()["a"]["total"], stored.result("a").outdated_marks) == ("", (target,))


def test_of_edits_made_at_once_to_one_mark_only_the_first_is_stored(stored):
    stored.add("a")
    target = marking.targets(stored.result("a"))["duel"]

    def store(points):
        try:
            MarkFile(stored.out).store([Edit("a", "duel", target.mark(points), version(None))])
        except ConflictError:
            return None
        return points

    with ThreadPoolExecutor(4) as pool:
        [accepted] = filter(None, pool.map(store, (0.5, 1, 1.5, 2)))
    assert read_marks(stored.out).get("a", "duel").points == accepted


def test_an_action_with_one_conflict_stores_nothing(stored):
    stored.add("a")
    stored.add("b")
    stored.mark("b", 2)
    mark = marking.targets(stored.result("a"))["duel"].mark(1)
    with pytest.raises(ConflictError):
        MarkFile(stored.out).store([Edit(key, "duel", mark, version(None)) for key in "ab"])
    assert list(read_marks(stored.out).students) == ["b"]


def test_a_mark_stops_counting_when_the_image_pasted_as_the_answer_changes(stored):
    text = "![](attachment:a.png)"

    def with_image(image):
        result = stored.built("a")
        [exercise] = result.exercises
        passages = (Prose(cell=1, text=text, kind="markdown"),)
        answer = exercise.answer.model_copy(update={"passages": passages})
        cell = ShownCell(number=1, kind="markdown", source=text, images={"attachment:a.png": image})
        exercises = (exercise.model_copy(update={"answer": answer}),)
        return result.model_copy(update={"exercises": exercises, "cells": (cell,)})

    marks = {"duel": marking.targets(with_image(b"one"))["duel"].mark(2)}
    assert marking.marked(with_image(b"one"), marks).total == 6
    assert marking.marked(with_image(b"two"), marks).outdated_marks == ("duel",)
