"""What a kill would leave of a folder, at every moment at which that changes."""

import shutil
from pathlib import Path


def states_during(work, folder, keep_in, monkeypatch):
    """Do the work, and return a copy of the folder from before each file is moved or removed."""
    states = []

    def watched(step):
        def copied_first(path, *others, **options):
            if any(Path(each).is_relative_to(folder) for each in (path, *others)):
                states.append(shutil.copytree(folder, keep_in / str(len(states))))
            return step(path, *others, **options)

        return copied_first

    with monkeypatch.context() as patch:
        for name in ("replace", "rename", "unlink"):
            patch.setattr(Path, name, watched(getattr(Path, name)))
        work()
    return states
