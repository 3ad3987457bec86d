"""Rewrites a program as a student who copied it might."""

import ast
import builtins
import random
import re

from lessongrader.intake.fingerprint import program_of
from lessongrader.intake.handin import HandIn
from lessongrader.intake.loading import read_hand_in
from lessongrader.intake.script import read_script


def sources_of(exercise):
    """The reference and each valid alternative, as the grader reads them."""
    files = [exercise.reference, *sorted((exercise.samples / "valid").iterdir())]
    return {f"{exercise.name}/{file.name}": read_hand_in(HandIn.of(file)) for file in files}


def hashes(submission):
    if isinstance(submission, str):
        submission = read_script("copy.py", submission.encode())
    return {each.hash for each in program_of(submission, "", "").fingerprints}


def disguised(submission, seed):
    """As one script, with new names, messages, comments and layout, and in another order."""
    source = "\n".join(step.source for step in submission.steps)
    tree = ast.parse(re.sub(r"(?m)^([ \t]*)(?:[%!]|pip ).*$", r"\1pass", source))
    nodes, chance = list(ast.walk(tree)), random.Random(seed)
    functions = {n.name for n in nodes if isinstance(n, ast.FunctionDef | ast.ClassDef)}
    methods = {
        m.name for n in nodes if isinstance(n, ast.ClassDef) for m in n.body if hasattr(m, "name")
    }
    own = {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    own |= {n.arg for n in nodes if isinstance(n, ast.arg)} | (functions - methods)
    own |= {n.asname for n in nodes if isinstance(n, ast.alias) and n.asname}
    new = {name: f"v{chance.randrange(10**6)}" for name in sorted(own - set(dir(builtins)))}
    for node in nodes:
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") in functions:
            for keyword in node.keywords:
                keyword.arg = new.get(keyword.arg, keyword.arg)
        field = {ast.Name: "id", ast.arg: "arg", ast.alias: "asname"}.get(type(node), "name")
        if getattr(node, field, None) in new:
            setattr(node, field, new[getattr(node, field)])
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
            node.value = "In other words: "
        for items in (getattr(node, "body", None), getattr(node, "keywords", None)):
            if isinstance(items, list):
                chance.shuffle(items)
    return "\n\n# My own work.\n".join(map(ast.unparse, tree.body))
