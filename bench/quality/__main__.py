"""Measure the quality of recall, on the store that GRAPHLORE_NEO4J_* names or else the embedded."""

from bench.quality import reports
from bench.quality.options import loaded, parser_for

REPORTS = ("ranking", "notes", "suites", "tokens", "calibration", "ablations")


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--reports", default="ranking", help=f"Any of {', '.join(REPORTS)}")
    parser.add_argument("--tokenizer", default="openai-community/gpt2", help="On Hugging Face")
    parser.add_argument(
        "--off", default=",".join(reports.SWITCHES), help="The signals for ablations (default: all)"
    )
    options = parser.parse_args()
    if unknown := set(options.reports.split(",")).difference(REPORTS):
        parser.error(f"no such report: {', '.join(unknown)}")
    with loaded(options) as (sets, home):
        for name in options.reports.split(","):
            if name == "notes":
                reports.notes(options.notes, home)
            elif name == "suites":
                reports.exact_suites(home)
            elif name == "tokens":
                reports.token_cost(sets, home, options.tokenizer)
            elif name == "ablations":
                reports.ablations(sets, home, options.off.split(","))
            else:
                getattr(reports, name)(sets, home)


if __name__ == "__main__":
    main()
