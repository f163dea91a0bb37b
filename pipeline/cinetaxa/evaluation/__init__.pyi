from .ablations import ablation as ablation
from .comparison import evaluate as evaluate
from .lists import list_sources as list_sources
from .metrics import METRICS as METRICS, metric_name as metric_name
from .model_specs import ModelSpec as ModelSpec
from .paper import PaperStudy as PaperStudy, paper_study as paper_study
from .plots import evaluation_svg as evaluation_svg, paper_svgs as paper_svgs, sweep_svg as sweep_svg
from .results import (
    FOLDER as FOLDER,
    Evaluation as Evaluation,
    latest as latest,
    store_latest as store_latest,
)
from .splits import (
    FOLDED as FOLDED,
    PROTOCOLS as PROTOCOLS,
    Split as Split,
    departures as departures,
    split as split,
)
from .statistics import SIGNIFICANT as SIGNIFICANT
from .sweeps import Sweep as Sweep, sweep as sweep
from .text import RANKING_NAMES as RANKING_NAMES, evaluation_text as evaluation_text, paper_text as paper_text
from .typesetting import paper_tables as paper_tables
from .writing import (
    RESULT_FORMATS as RESULT_FORMATS,
    list_files as list_files,
    split_files as split_files,
    write_results as write_results,
    write_split as write_split,
)
