"""A rank file, which is also what a merge list becomes, and Mistral's tekken.json."""

import msgspec

from tokenloupe.core.source import Stated
from tokenloupe.engines.tiktoken_engine import TiktokenTokenizer
from tokenloupe.formats import rank_file, rank_file_writer, tekken
from tokenloupe.formats.configs.writing import GENERIC_CLASS
from tokenloupe.training.prune import models
from tokenloupe.training.prune.files.base import NewIds
from tokenloupe.training.prune.files.configs import renumbered_configs, stated_settings
from tokenloupe.training.prune.pieces import Pieces


class PrunableRanks:
    def __init__(self, tokenizer: TiktokenTokenizer) -> None:
        self._tokenizer = tokenizer

    def pieces(self) -> Pieces:
        found = models.ranked_bytes(self._tokenizer.ranks)
        found.removable |= {each for each, piece in self._tokenizer.ordinary_pieces().items() if len(piece) != 1}
        return found

    def files(self, new_ids: NewIds) -> dict[str, bytes]:
        tokenizer = self._tokenizer
        if tekken.recognises(tokenizer.source.data):
            return self._tekken_files(new_ids)
        ranks = {piece: new_ids[rank] for piece, rank in tokenizer.ranks.items() if rank in new_ids}
        special, added = dict(tokenizer.special_tokens), dict(tokenizer.ordinary_added)
        stated = Stated(pattern=tokenizer.split_pattern, special_tokens=special, added_tokens=added or None)
        settings = {"tokenizer_class": GENERIC_CLASS} | stated_settings(tokenizer, new_ids, stated)
        return {rank_file_writer.MAIN: rank_file.to_bytes(ranks), **renumbered_configs(tokenizer, new_ids, settings)}

    def _tekken_files(self, new_ids: NewIds) -> dict[str, bytes]:
        """It stays one, since its version says how chats are laid out."""
        tokenizer, layout = self._tokenizer, self._tokenizer.source.json(self._tokenizer.source.main)
        config = layout["config"]
        shift = config["default_num_special_tokens"]
        used = layout["vocab"][: config["default_vocab_size"] - shift]
        layout["vocab"] = vocab = [
            entry | {"rank": new_ids[entry["rank"] + shift] - shift}
            for entry in used
            if entry["rank"] + shift in new_ids
        ]
        config |= {"num_vocab_tokens": len(vocab), "default_vocab_size": len(vocab) + shift}
        configs = renumbered_configs(tokenizer, new_ids, {}) if tokenizer.source.is_configured else {}
        return {"tekken.json": msgspec.json.encode(layout), **configs}
