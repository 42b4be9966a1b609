"""Where things are: in the repository, and in the built site."""

from pathlib import Path

from lessonlib.i18n import ENGLISH

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SITE = ROOT / "site"
CACHE = ROOT / ".site_cache"
PINS = HERE / "pins"
LITE = "lite"  # JupyterLite's folder in the site
NEED_AN_INSTALL = {"17_mcp_and_hooks"}  # mcp imports cryptography, which has no wheel for the browser
MAX_SITE_BYTES, MAX_PAGE_BYTES = 70_000_000, 500_000


def edition_folder(language: str) -> str:
    """What stands before a file's name, both in notebooks/ and in the site."""
    return "" if language == ENGLISH else f"{language}/"


def built_lessons(language: str) -> list[Path]:
    return sorted((ROOT / "notebooks" / edition_folder(language)).glob("*.ipynb"))


def lab_folder(language: str) -> str:
    """Each language has its own way into JupyterLite, which sets the language of the menus."""
    return "lab" if language == ENGLISH else f"lab-{language}"


def lab_address(language: str, lesson: str, cell: str = "") -> str:
    """From the top of the site. In a shared workspace, each lesson ever opened would start its Python at each visit."""
    query = f"workspace={language}-{lesson}&path={language}/{lesson}.ipynb" + (f"&cell={cell}" if cell else "")
    return f"{LITE}/{lab_folder(language)}/index.html?{query}"


def readable_pages(site: Path) -> list[Path]:
    return sorted(page for page in site.rglob("*.html") if not page.is_relative_to(site / LITE))


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*") if path.is_file())
