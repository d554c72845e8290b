"""One repository on the Hub, which a push neither exposes nor replaces unasked."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from huggingface_hub import CommitOperationAdd, CommitOperationDelete, HfApi, SpaceHardware
from huggingface_hub.errors import HFValidationError, RepositoryNotFoundError
from huggingface_hub.utils import validate_repo_id

from hf_sentiment.errors import UserError


@dataclass
class Repo:
    api: HfApi
    id: str
    kind: Literal["model", "space"]
    public: bool
    zero_gpu: bool = False
    existed: bool = field(default=False, init=False)
    created: bool = field(default=False, init=False)
    earlier_files: set[str] = field(default_factory=set, init=False)

    def __post_init__(self) -> None:
        advice = "Give it as user/name or organisation/name, in letters, digits, '-', '_' and '.'."
        try:
            validate_repo_id(self.id)
        except HFValidationError as error:
            raise UserError(f"{self.id!r} is not a repository's id. {advice}") from error
        if "/" not in self.id:
            raise UserError(f"{self.id!r} names no owner. {advice}")

    @property
    def url(self) -> str:
        return f"{self.api.endpoint}/{'spaces/' if self.kind == 'space' else ''}{self.id}"

    def check(self, overwrite: bool) -> None:
        """Refuse an existing repository of the other visibility, or one that holds files."""
        try:
            info = self.api.space_info(self.id) if self.kind == "space" else self.api.model_info(self.id)
        except RepositoryNotFoundError:
            return
        self.existed = True
        self.earlier_files = {file.rfilename for file in info.siblings or []} - {".gitattributes"}
        if not info.private and not self.public:
            problem = "is public. Add --public to let anyone see this model"
        elif info.private and self.public:
            # Opening it would also expose its other files and all its history, which we have not seen.
            problem = "is private. Leave out --public, or make it public in its settings"
        elif self.earlier_files and not overwrite:
            problem = "holds files. Add --overwrite to commit over them"
        else:
            return
        raise UserError(f"{self.url} already exists and {problem}, or choose another name. Nothing was uploaded.")

    def upload(self, files: Mapping[str, Path | bytes], message: str, deleted: Iterable[str] = ()) -> str:
        """Commit the files together, and return the commit's hash."""
        is_space = self.kind == "space"
        hardware = SpaceHardware.ZERO_A10G if self.zero_gpu else None
        if not self.existed:
            self.api.create_repo(
                self.id,
                repo_type=self.kind,
                private=not self.public,
                space_sdk="gradio" if is_space else None,
                space_hardware=hardware,
            )
            self.created = True
        elif hardware:
            self.api.request_space_hardware(self.id, hardware)
        additions = [CommitOperationAdd(name, content) for name, content in files.items()]
        deletions = [CommitOperationDelete(name) for name in sorted(deleted)]
        commit = self.api.create_commit(self.id, [*additions, *deletions], commit_message=message, repo_type=self.kind)
        if is_space and self.existed:
            self.api.restart_space(self.id)  # with its own files unchanged, it would go on serving the earlier model
        return commit.oid
