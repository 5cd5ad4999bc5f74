"""The day ends with the night's backup."""

from viska_pipeline.demo.stage import Chapter, Stage


def _back_up(stage: Stage) -> None:
    (step,) = stage.run("backup").steps
    stage.say(f"At 02:30 the database and every stored file are saved and read back: {step.detail}")


CHAPTER = Chapter(950, "platform", "The nightly backup", after=_back_up)
