"""The page's scripts, styles and templates. What is slow to prepare is kept in the user's cache, if possible."""

import base64
import contextlib
import json
from pathlib import Path

import jinja2
import platformdirs
import vl_convert
from markupsafe import Markup

from oncoscale.folders import write_whole

_HERE = Path(__file__).parent


def vega_script() -> str:
    """The Vega libraries, which draw the charts. Bundling takes seconds and over 100 MB."""
    kept = platformdirs.user_cache_path("oncoscale") / f"vega-{vl_convert.__version__}.js"  # type: ignore[attr-defined]
    with contextlib.suppress(OSError):
        return kept.read_text(encoding="utf-8")
    script = vl_convert.javascript_bundle()  # type: ignore[call-arg]
    with contextlib.suppress(OSError):
        write_whole(kept, script.encode())
    return script


def import_map() -> Markup:
    """Our scripts as modules within the page, each of which is imported by its file's name."""
    modules = {
        file.stem: "data:text/javascript;base64," + base64.b64encode(file.read_bytes()).decode()
        for file in sorted((_HERE / "assets").glob("*.js"))
    }
    return Markup(json.dumps({"imports": modules}))


def styles() -> Markup:
    """The style sheets. Those for narrow screens and for print come last, and so override the others."""
    files = sorted(
        (_HERE / "assets").glob("*.css"), key=lambda file: (file.stem in ("narrow", "print"), file)
    )
    return Markup("".join(file.read_text(encoding="utf-8") for file in files))


class _Compiled(jinja2.FileSystemBytecodeCache):
    def load_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
        with contextlib.suppress(OSError):
            Path(self.directory).mkdir(parents=True, exist_ok=True)
            super().dump_bytecode(bucket)


def templates() -> jinja2.Environment:
    """The shell's templates by name, and each analysis's as ``FOLDER/section.html``."""
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader([_HERE / "templates", _HERE.parent]),
        bytecode_cache=_Compiled(str(platformdirs.user_cache_path("oncoscale") / "templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        optimized=False,  # it would call our filters while compiling, and keep their results
    )
