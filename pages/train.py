"""Makes a tokenizer: from nothing, or by extending, pruning or converting one."""

from tokenloupe.ui.parts import page
from tokenloupe.ui.train import convert, extend, new, prune

TASKS = {"New": new.show, "Extend": extend.show, "Prune": prune.show, "Convert": convert.show}

page.heading("Train", "Make a tokenizer of your own, or adapt one. The same documents and options give the same files.")
for tab, show in zip(page.kept_tabs(list(TASKS), "train-task"), TASKS.values(), strict=True):
    if tab.open:
        with tab:
            show()
