"""Networks of features as GraphML, for Cytoscape or Gephi."""

from xml.etree.ElementTree import Element, SubElement, indent, tostring

import polars as pl

_TYPES = {bool: "boolean", int: "long", float: "double", str: "string"}


def graphml(edges: pl.DataFrame, nodes: pl.DataFrame | None = None, *, directed: bool = False) -> str:
    """Edges start with their two ends and nodes with their name. Other columns are attributes.

    An end that ``nodes`` lacks is added. XML has no way to write a control character or a missing value.
    """
    named = (
        pl.DataFrame(schema={"name": pl.String})
        if nodes is None
        else nodes.rename({nodes.columns[0]: "name"})
    )
    edges, named = (
        table.with_columns(pl.col(pl.String).str.replace_all(r"[\x00-\x1f]", " ")) for table in (edges, named)
    )
    ends = pl.concat(edges.get_columns()[:2]).to_frame("name")
    named = pl.concat([named, ends], how="diagonal").unique("name", keep="first", maintain_order=True)

    root = Element("graphml", xmlns="http://graphml.graphdrawing.org/xmlns")
    graph = Element("graph", edgedefault="directed" if directed else "undirected")
    for tag, table, keys, first in (("node", named, ["id"], 0), ("edge", edges, ["source", "target"], 2)):
        columns = table.columns[first:]
        for name in columns:
            kind = _TYPES[table[name].dtype.to_python()]
            SubElement(root, "key", {"id": name, "for": tag, "attr.name": name, "attr.type": kind})
        for row in table.rows():
            element = SubElement(graph, tag, dict(zip(keys, row, strict=False)))
            for name, value in zip(columns, row[first:], strict=True):
                if value is not None:
                    SubElement(element, "data", key=name).text = (
                        str(value).lower() if isinstance(value, bool) else str(value)
                    )
    root.append(graph)
    indent(root)
    return tostring(root, "utf-8", xml_declaration=True).decode() + "\n"
