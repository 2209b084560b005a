"""The command that measures annotation, region labels and senses."""

from enum import StrEnum, auto
from pathlib import Path
from typing import Annotated

import typer

from sightword.cli.options import AsJson, IndexFolder, open_index, print_json


class Task(StrEnum):
    """What can be scored against gold labels."""

    ANNOTATIONS = auto()
    REGIONS = auto()
    SENSES = auto()


def accuracy(
    task: Annotated[Task, typer.Argument(help="What to measure.")],
    gold: Annotated[Path, typer.Argument(metavar="GOLD", help="Rows with the right answers.")],
    words: Annotated[int, typer.Option(min=1, metavar="N", help="How many words each picture is given.")] = 5,
    only: Annotated[str | None, typer.Option(metavar="SIGNAL", help="Annotate by one signal alone.")] = None,
    classes: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The words to score, or the masks' classes, one on each line.")
    ] = None,
    as_json: AsJson = False,
    folder: IndexFolder = None,
) -> None:
    """Measure annotations, region labels or senses against gold labels.

    Example: sightword accuracy annotations gold.jsonl --words 5
    """
    from sightword import evaluation

    if only and task != Task.ANNOTATIONS:
        raise typer.BadParameter("it applies to annotations alone", param_hint="--only")
    if classes and task == Task.SENSES:
        raise typer.BadParameter("it applies to annotations and regions", param_hint="--classes")
    index = open_index(folder)
    if task == Task.ANNOTATIONS:
        tags, vocabulary = evaluation.read_gold_tags(gold), evaluation.read_words(classes) if classes else None
        scores = evaluation.evaluate_annotations(index, tags, words, only=only, vocabulary=vocabulary)
    elif task == Task.REGIONS:
        masks, names = evaluation.read_gold_masks(gold), evaluation.read_words(classes or gold.parent / "classes.txt")
        scores = evaluation.evaluate_regions(index, masks, names)
    else:
        scores = evaluation.evaluate_senses(index, evaluation.read_gold_senses(gold))
    if as_json:
        print_json(scores)
    else:
        for name, value in scores.items():
            print(f"{name:<18} {value:{',' if isinstance(value, int) else '.4f'}}")
