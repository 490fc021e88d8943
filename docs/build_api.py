"""Write api.md from the docstrings: `python docs/build_api.py`."""

import inspect
import re
from pathlib import Path

from pandas_outliers import FittedRule, Outliers, OutlierWarning
from pandas_outliers.sklearn import OutlierTransformer

PAGE = Path(__file__).with_name("api.md")


def inline(text):
    text = re.sub(
        r":(?:meth|class):`(?:Outliers\.)?(\w+)`", lambda m: f"[`{m[1]}`](#{m[1].lower()})", text
    )
    return text.replace("``", "`")


def entries(body):
    """A numpydoc list of names and their descriptions, as bullets."""
    for entry in re.split(r"\n(?=\S)", body.strip()):
        head, _, description = entry.partition("\n")
        name, _, kind = head.partition(" : ")
        description = inline(" ".join(description.split()))
        yield (
            f"- `{name}`"
            + (f" ({kind})" if kind else "")
            + (f": {description}" if description else "")
        )


def section(name, thing, level="###"):
    summary, *parts = re.split(r"\n(\w+)\n-+\n", inspect.getdoc(thing))
    lines = [f"{level} {name}"]
    if inspect.isfunction(thing) or thing is OutlierTransformer:
        parameters = inspect.signature(thing).parameters.values()
        bare = [p.replace(annotation=p.empty) for p in parameters if p.name != "self"]
        lines.append(f"`{name}{inspect.Signature(bare)}`")
    lines.append(inline(summary.strip()))
    for title, body in zip(parts[::2], parts[1::2], strict=True):
        if title == "Examples":
            lines.append(f"```pycon\n{body.strip()}\n```")
        else:
            lines += [f"**{title}**", "\n".join(entries(body))]
    return "\n\n".join(lines)


def build():
    parts = [
        "# API reference",
        "Built from the docstrings by `docs/build_api.py`. The examples assume that `np` and `pd` "
        "are imported.",
        section("Outliers", Outliers, "##"),
    ]
    for family in Outliers.__bases__:
        parts.append(f"## {inspect.getmodule(family).__doc__.removesuffix('.')}")
        parts += [section(name, method) for name, method in vars(family).items() if name[0] != "_"]
    classes = (FittedRule, OutlierTransformer, OutlierWarning)
    return "\n\n".join([*parts, *(section(cls.__name__, cls, "##") for cls in classes)]) + "\n"


if __name__ == "__main__":
    PAGE.write_text(build(), encoding="utf-8")
