"""Stack traces as their runtimes print them: (what follows a log line, its root cause)."""


def traces(depth: int = 1) -> dict[str, tuple[str, str | None]]:
    java = "\tat shop.Till.open(Till.java:41) ~[till.jar:1.2]\n" * depth
    python = '  File "/app/till.py", line 8, in open\n    drawer.pull()\n    ^^^^^^^^^^^^^\n' * depth
    node = "    at Till.open (/app/till.js:8:11)\n    at async Promise.all (index 0)\n" * depth
    dotnet = "   at Shop.Till.<Open>d__4.MoveNext() in C:\\My Code\\Till.cs:line 8\n" * depth
    go = "example.org/my-shop.(*Till).Open(0xc000012, {0x4a, 0x1})\n\t/app/till.go:8 +0x1d\n" * depth
    traceback = "Traceback (most recent call last):\n"
    return {
        "java": (f"java.io.IOException: stuck\n{java}", "java.io.IOException: stuck"),
        "java-own-name": (f"shop.DrawerStuck\n{java}", "shop.DrawerStuck"),
        "java-long-message": (
            f"java.sql.SQLException: bad\nDetail: key\n\nHint: no\n{java}",
            "java.sql.SQLException: bad",
        ),
        "java-chained": (
            f"java.lang.RuntimeException: outer\n{java}\tSuppressed: java.io.IOException: close\n\t{java}"
            f"Caused by: shop.TillException: two\nlines\n\t... 4 more\n"
            f"Caused by: java.net.SocketException: reset\n{java}\t... 9 common frames omitted\n",
            "java.net.SocketException: reset",
        ),
        "python": (f"{traceback}{python}  [Previous line repeated 9 more times]\nshop.Stuck: no\n", "shop.Stuck: no"),
        "python-chained": (
            f"{traceback}{python}KeyError: 'a'\n\nDuring handling of the above exception, another exception occurred:"
            f"\n\n{traceback}{python}ValueError: two\nlines\n\nThe above exception was the direct cause of the "
            f"following exception:\n\n{traceback}{python}RuntimeError\n",
            "KeyError: 'a'",
        ),
        "python-group": (
            f"  + Exception Group {traceback}"
            + "".join(f"  | {line}\n" for line in python.splitlines())
            + "  | ExceptionGroup: tasks (1 sub-exception)\n  +-+---------------- 1 ----------------\n"
            f'    | {traceback}    |   File "a.py", line 1, in b\n    | OSError: full\n    +--------------------\n',
            "OSError: full",
        ),
        "node": (f"TypeError: no drawer\n{node}    at Array.map (<anonymous>)\n", "TypeError: no drawer"),
        "node-code": (f"RangeError [ERR_OUT_OF_RANGE]: too far\n{node}", "RangeError: too far"),
        "node-cause": (
            f"Error: outer\n{node}    ... 5 lines matching cause stack trace ...\n    at node:internal/main:28:49 {{\n"
            f"  [cause]: SyntaxError: bad\n  {node}    code: 'E1'\n}}\n",
            "SyntaxError: bad",
        ),
        "dotnet": (
            f"System.InvalidOperationException: outer\n ---> System.IO.IOException: stuck\n{dotnet}"
            f"   --- End of inner exception stack trace ---\n{dotnet}"
            f"--- End of stack trace from previous location ---\n{dotnet}",
            "System.IO.IOException: stuck",
        ),
        "dotnet-chinese": (
            "System.IO.IOException: 卡住了\n" + "   在 Shop.Till.Open() 位置 C:\\Till.cs:行号 8\n" * depth,
            "System.IO.IOException: 卡住了",
        ),
        "dotnet-german": (
            "Shop.TillException: klemmt\n" + "   bei Shop.Till.Open()\n" * depth,
            "Shop.TillException: klemmt",
        ),
        "php": (
            "Shop\\TillException: stuck in /app/Till.php:8\nStack trace:\n"
            + "".join(f"#{n} /app/Till.php(8): Till->open()\n" for n in range(depth))
            + f"#{depth} {{main}}\n",
            "Shop\\TillException: stuck in /app/Till.php:8",
        ),
        "ruby": (
            "Till::Stuck (no drawer):\n\n" + "app/models/till.rb:8:in 'Till#open'\n" * depth,
            "Till::Stuck: no drawer",
        ),
        "go-zap-method": ("example.org/shop.(*Till).Open\n\texample.org/shop/till.go:8\n" * depth, None),
        "go": (
            f"goroutine 7 [running]:\npanic({{0x6b, 0x7c}})\n\t/go/panic.go:7 +0x1\n{go}sync.wait()\n\t/go/sema.go:3\n"
            "created by main.serve in goroutine 1\n\t/app/main.go:3 +0x2d\n",
            None,
        ),
        "go-zap": ("main.open\n\t/app/till.go:8\n" * depth + "runtime.main\n\t/go/proc.go:2\n", None),
    }
