from benchmarks.linking import Benchmark, scores
from cinetaxa.sparql import Access, open_source


def test_ml_1m_meets_its_targets(real_data, tmp_path):
    files = [
        real_data / "dbpedia" / f"{name}.nt.gz" for name in ("films", "subjects", "abstracts", "redirects")
    ]
    with open_source(files, Access(tmp_path)) as source:
        benchmark = Benchmark(real_data, source, source)
        recall, precision = scores(benchmark.link(benchmark.items("ml-1m")), benchmark.reference)
    assert recall >= 0.985 and precision >= 0.997
