"""`tokenloupe list`"""

from tokenloupe.cli.parameters import Json


def run(as_json: Json = False) -> None:
    """List the tokenizers that have a name, and which are on disk."""
    from tokenloupe.cli.output import print_json, print_table
    from tokenloupe.loading.spec import named_tokenizers

    rows = named_tokenizers()
    if as_json:
        print_json(rows)
        return
    print_table(
        ["Name", "What it is", "Engine", "Status"],
        (
            (
                row.name,
                row.title,
                row.engine,
                "on disk" if row.on_disk else "needs HF_TOKEN" if row.gated else "download",
            )
            for row in rows
        ),
    )
