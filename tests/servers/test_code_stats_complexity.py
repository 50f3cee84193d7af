"""Passing over files that cannot reach the list never changes the list."""

import lizard
import pytest

from servers.code_stats.access import Access
from servers.code_stats.complexity import function_complexity, highest_possible
from servers.code_stats.scan import Scan

C = "if (a && b || c) {} for (;;) {} while (a) {} switch (a) { case 1: b = a ? 1 : 2; }"
JS = f"function f(a = 1, {{b = 2}}) {{ {C} try {{ a ??= b ?? a?.c; a ||= 1 }} catch (e) {{}} }}"
SOURCES = {
    "c": f"void f() {{\n#ifdef A\n#elif B\n#endif\n{C} try {{}} catch (...) {{}} }}",
    "java": f"class A {{ void f() {{ {C} try {{}} catch (E e) {{}} }} }}",
    "go": "func f() { if a && b || c {}; for {}; switch a { case 1: } }",
    "rs": "fn f<T>() where T: A { loop {} let B(a) = b? else { }; match a { 1 => 1, _ => 2 } }",
    "py": "def f():\n try:\n  while a and b or c: [a for a in b if a]\n except E: pass\n"
    " finally: pass\n match a:\n  case 1: pass\n",
    **dict.fromkeys(("js", "ts", "tsx"), JS),
}


@pytest.mark.parametrize("kind", SOURCES)
def test_the_bound_covers_each_kind_of_branch(kind):
    (function,) = lizard.analyze_file.analyze_source_code(f"a.{kind}", SOURCES[kind]).function_list
    assert 4 < function.cyclomatic_complexity <= highest_possible(SOURCES[kind], kind)


def test_a_short_list_is_the_start_of_a_long_one(tree):
    branches = (2, 0, 2, 3, 1, 2, 4, 3)
    root = tree(
        {f"{n}.py": "def f():\n" + " if a: b\n" * it + " c\n" for n, it in enumerate(branches)}
    )

    def listed(limit):
        scan = Scan(Access.of({"CODE_STATS_FOLDERS": str(root)}), str(root))
        return [it.path for it in function_complexity(scan, limit).functions]

    whole = [f"{n}.py" for n in (6, 3, 7, 0, 2, 5, 4, 1)]
    assert [listed(limit) for limit in (1, 2, 4, 20)] == [whole[:1], whole[:2], whole[:4], whole]
