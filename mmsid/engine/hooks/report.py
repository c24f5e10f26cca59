"""Print a test's table, and write its metrics, predictions and report."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mmengine.dist import master_only
from mmengine.hooks import Hook
from mmengine.runner import Runner

from mmsid.engine.checkpoint import describe
from mmsid.evaluation.sid_metric import SIDMetric
from mmsid.io.atomic import write_atomically
from mmsid.io.predictions import write_predictions
from mmsid.registry import HOOKS
from mmsid.visualization.companions import find_companions
from mmsid.visualization.report import render_report
from mmsid.visualization.table import print_table


@HOOKS.register_module()
class ReportHook(Hook):
    """Write ``metrics.json``, ``predictions.csv`` and ``report.html`` after a test.

    The work folder holds the latest test's files, and each run's dated folder keeps its own.

    Args:
        out: One more place for the predictions.
        notes: Sentences to show above the report's table.
        thumbnails: Whether the report holds small copies of the worst mistakes.
    """

    priority = "LOW"

    def __init__(
        self, out: str | None = None, notes: Sequence[str] = (), thumbnails: bool = True
    ) -> None:
        self.out, self.notes, self.thumbnails = out, notes, thumbnails

    @master_only
    def after_test_epoch(self, runner: Runner, metrics: Any = None) -> None:
        metric = next((m for m in runner.test_evaluator.metrics if isinstance(m, SIDMetric)), None)
        if metric is None:
            return
        model = runner.message_hub.get_info("model", runner.experiment_name)
        dataset = runner.test_dataloader.dataset
        versions = describe(getattr(runner.model, "module", runner.model), runner.cfg)["versions"]
        facts = {
            "model": model,
            "adaptation": runner.message_hub.get_info("adaptation"),
            "config": Path(runner.cfg.filename or "").stem,
            "data": str(
                getattr(dataset, "ann_file", "") or getattr(dataset, "data_root", "") or ""
            ),
            "versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
        }
        facts = {name: value for name, value in facts.items() if value}
        summary = json.dumps(metric.summary | facts, indent=2)
        folders = (runner.log_dir, runner.work_dir)
        for folder in folders:
            write_predictions(Path(folder, "predictions.csv"), metric.predictions, model)
            write_atomically(Path(folder, "metrics.json"), summary.encode())
        if self.out:
            write_predictions(self.out, metric.predictions, model)
        stress, audit, left_out = find_companions(runner.work_dir, model, facts.get("data", ""))
        report = render_report(
            metric.summary,
            "mmsid test",
            [*self.notes, *left_out],
            facts,
            stress=stress,
            audit=audit,
            config=runner.cfg.pretty_text,
            thumbnails=self.thumbnails,
        )
        for folder in folders:
            write_atomically(Path(folder, "report.html"), report.encode())
        runner.logger.info(
            f"Wrote metrics.json, predictions.csv and report.html in {runner.work_dir}."
        )
        adapted = [f"Test-time adaptation: {facts['adaptation']}"] if "adaptation" in facts else []
        print_table(metric.summary, above=adapted)
