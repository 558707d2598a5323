"""What Vega draws from a chart, without a browser."""

import re

import vl_convert


def drawn(spec, kind=None):
    """The chart's marks, or those of one kind, without its axes and legends. Each may have a ``tooltip``."""
    vega = vl_convert.vegalite_to_vega(spec)
    _keep_tooltips(vega)
    items = _items(vl_convert.vega_to_scenegraph(vega)["scenegraph"], kind)
    return [
        item | ({"tooltip": _told(item["description"])} if "description" in item else {}) for item in items
    ]


def _keep_tooltips(group):
    """A stored scene has no tooltips, but descriptions that may be lists: here of titles and values in turn."""
    for mark in group.get("marks", ()):
        if tooltip := mark.get("encode", {}).get("update", {}).get("tooltip"):
            mark["encode"]["update"]["description"] = {"signal": _as_list(tooltip["signal"])}
        _keep_tooltips(mark)


def _as_list(signal):
    return "[" + re.sub(r'(^|, )("[^"]*"): ', r"\1\2, ", signal[1:-1]) + "]" if signal[0] == "{" else signal


def _told(description):
    if isinstance(description, list):
        return dict(zip(description[::2], description[1::2], strict=True))
    return description


def _items(mark, kind):
    if mark["marktype"] == "group":
        return [
            item
            for group in mark["items"]
            for inner in group.get("items", ())
            for item in _items(inner, kind)
        ]
    return mark["items"] if mark["role"] == "mark" and kind in (None, mark["marktype"]) else []
