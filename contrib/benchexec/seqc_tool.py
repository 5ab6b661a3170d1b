"""BenchExec's tool-info module for seqc. docs/reports.md says how to use it."""

from benchexec import result
from benchexec.tools import sv_benchmarks_util, template
from benchexec.tools.template import BaseTool2

DATA_MODELS = {sv_benchmarks_util.ILP32: "--32", sv_benchmarks_util.LP64: "--64"}

# Without it, seqc would give up after 30 s. BenchExec ends the run long before this.
NO_TIMEOUT = 1_000_000

# The share of the time that seqc may search in, which leaves some to write the report.
SEARCH_SHARE = 0.95


class Tool(BaseTool2):  # type: ignore[misc]
    """seqc: a sequentialization compiler for concurrent programs."""

    def name(self) -> str:
        return "seqc"

    def executable(self, tool_locator: BaseTool2.ToolLocator) -> str:
        return str(tool_locator.find_executable("seqc"))

    def version(self, executable: str) -> str:
        return str(self._version_from_tool(executable, line_prefix="seqc"))

    def cmdline(
        self,
        executable: str,
        options: list[str],
        task: BaseTool2.Task,
        rlimits: BaseTool2.ResourceLimits,
    ) -> list[str]:
        if any(option.startswith("--format") for option in options):
            raise template.UnsupportedFeatureException("the result is read from the text report")
        command = [executable, "check", *options]
        if task.property_file:
            command += ["--property", task.property_file]
        data_model = sv_benchmarks_util.get_data_model_from_task(task, DATA_MODELS)
        if data_model and data_model not in options:
            command.append(data_model)
        if not any(option.startswith("--timeout") for option in options):
            seconds = rlimits.walltime or rlimits.cputime
            command += ["--timeout", str(seconds * SEARCH_SHARE if seconds else NO_TIMEOUT)]
        return [*command, *task.input_files]

    def determine_result(self, run: BaseTool2.Run) -> str:
        """Only `safe` is true. `bounded` has the same exit status, and proves nothing."""
        status = run.exit_code.value
        for line in run.output:
            verdict, _, headline = line.partition(": ")
            if (verdict, status) == ("safe", 0):
                return str(result.RESULT_TRUE_PROP)
            if (verdict, status) == ("bug", 10):
                return _kind_of_bug(headline)
            if (verdict, status) in [("bounded", 0), ("unknown", 3)]:
                return str(result.RESULT_UNKNOWN)
        return str(result.RESULT_ERROR)


def _kind_of_bug(headline: str) -> str:
    kinds = {
        "assertion failed": result.RESULT_FALSE_REACH,
        "data race": result.RESULT_FALSE_DATARACE,
        "deadlock": result.RESULT_FALSE_DEADLOCK,
        "non-termination": result.RESULT_FALSE_TERMINATION,
    }
    matching = (kind for start, kind in kinds.items() if headline.startswith(start))
    return str(next(matching, result.RESULT_FALSE_PROP))
