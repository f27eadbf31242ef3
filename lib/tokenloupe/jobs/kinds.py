"""The kinds of job. A new kind is one module and one row.

Its module has a `Request` struct, and `run(request, folder, report, guard)`, which returns a struct: the result.
`run` may be killed at any moment, and is called again to resume. It passes `report` a `JobProgress`, prints to the log,
raises `InputError` to fail, and may keep files in `folder`, which go when the job is deleted.
A confined job gets a `guard` for what it reads, and must write only in the workspace.
"""

KINDS = {
    "convert": "tokenloupe.jobs.convert",
    "export": "tokenloupe.jobs.export",
    "prune": "tokenloupe.jobs.prune",
    "train": "tokenloupe.jobs.train",
}
