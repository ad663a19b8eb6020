"""The one source of truth: SQLite or PostgreSQL, and a folder of archives.

Every method is one transaction, and is safe from any thread and from several processes at once.
A finished evaluation never changes, except that its artefacts may be dropped.
"""

from pathlib import Path

from foamwright_service.store.archives import Archives
from foamwright_service.store.database import Database
from foamwright_service.store.errors import StoreUnavailable
from foamwright_service.store.evaluations import Evaluations
from foamwright_service.store.history import History
from foamwright_service.store.journals import Journals
from foamwright_service.store.leases import Leases
from foamwright_service.store.searches import Searches
from foamwright_service.store.submissions import Submissions
from foamwright_service.store.workers import Workers


class Store:
    def __init__(self, data_dir: Path, url: str | None = None) -> None:
        try:
            data_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
            self.database = Database(url, data_dir)
            self.archives = Archives(self.database, data_dir / "artefacts")
        except OSError as error:
            cause = "it is not a folder" if isinstance(error, FileExistsError) else error.strerror
            raise StoreUnavailable(
                f"Cannot keep results in {error.filename or data_dir}: {cause}. Choose another "
                "--data-dir or FOAMWRIGHT_DATA_DIR."
            ) from error
        self.submissions = Submissions(self.database)
        self.evaluations = Evaluations(self.database)
        self.leases = Leases(self.database, self.archives)
        self.workers = Workers(self.database)
        self.searches = Searches(self.database)
        self.journals = Journals(self.database)
        self.history = History(self.database)
