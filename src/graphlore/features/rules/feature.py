"""What the rules feature adds to Graphlore."""

from graphlore.features.importer.verbs import import_
from graphlore.features.memory.brief import brief
from graphlore.features.memory.correct import correct
from graphlore.features.memory.recall import recall
from graphlore.features.memory.remember import remember
from graphlore.features.rules import confirmation, corrections, hooks, tables
from graphlore.features.rules.brief import UNCONFIRMED_RULES
from graphlore.features.rules.capture import capture_after_import, capture_rules
from graphlore.features.rules.erasure import ERASURE_RULES
from graphlore.features.rules.lookup import hook_rule_clues, hook_rules, leave_rules_out
from graphlore.features.rules.verbs import confirm_by_correcting, rule_confirm, rule_list
from graphlore.features.sessions.injection.lookup import hook_recall
from graphlore.index.memory_rules import OriginRule
from graphlore.runtime.extension import Extension
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="rules",
    requires=["erasure", "importer", "memory", "sessions"],
    verbs=[rule_list, rule_confirm, capture_rules, hook_rules, hook_rule_clues],
    reducers=[tables.RuleSources()],
    extends={
        import_: Extension("agent", section=capture_after_import),
        remember: Extension(
            annotate=confirmation.supersede_captured, section=confirmation.retract_captured
        ),
        correct: Extension(around=confirm_by_correcting),
        recall: Extension(around=corrections.note_question, flag=corrections.corrections_first),
        hook_recall: Extension(
            around=leave_rules_out,
            select=corrections.without_corrected_turns,
            flag=corrections.corrections_first,
        ),
        corrections.only_flags: Extension(flag=corrections.flag_corrected),
        brief: Extension(select=corrections.without_corrected),
    },
    hooks=hooks.STEPS,
    provides=[
        ERASURE_RULES,
        UNCONFIRMED_RULES,
        OriginRule("captured", tables.is_captured, overrides_import=True),
    ],
)
