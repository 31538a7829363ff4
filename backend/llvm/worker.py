"""Plays opt and llc on llvmlite: `worker.py SITE_PACKAGES opt|llc ARGUMENT...`, as a filter.

It imports nothing of the project, so that it starts quickly.
"""

import os
import re
import sys
from typing import Any

PASSES = {
    "adce": "aggressive_dce",
    "aggressive-instcombine": "aggressive_instcombine",
    "always-inline": "always_inliner",
    "argpromotion": "argument_promotion",
    "break-crit-edges": "break_critical_edges",
    "constmerge": "constant_merge",
    "dce": "dead_code_elimination",
    "deadargelim": "dead_arg_elimination",
    "dse": "dead_store_elimination",
    "function-attrs": "post_order_function_attributes",
    "globaldce": "global_dead_code_eliminate",
    "globalopt": "global_opt",
    "instcombine": "instruction_combine",
    "ipsccp": "ipsccp",
    "jump-threading": "jump_threading",
    "lcssa": "lcssa",
    "loop-deletion": "loop_deletion",
    "loop-reduce": "loop_strength_reduce",
    "loop-rotate": "loop_rotate",
    "loop-simplify": "loop_simplify",
    "loop-unroll": "loop_unroll",
    "lower-switch": "lower_switch",
    "memcpyopt": "mem_copy_opt",
    "mergefunc": "merge_functions",
    "mergereturn": "unify_function_exit_nodes",
    "newgvn": "new_gvn",
    "reassociate": "reassociate",
    "reg2mem": "register_to_memory",
    "sccp": "sccp",
    "simplifycfg": "simplify_cfg",
    "sink": "sinking",
    "sroa": "sroa",
    "tailcallelim": "tail_call_elimination",
}

# Options of the two tools themselves, which the library does not know.
_OWN_OPTION = re.compile(
    r"--?(O(?=\d$)|(?:S|passes|mattr|mcpu|filetype|version|verify-each|debug-pass-manager)\b)=?(.*)"
)
_NO_PASSES = re.compile(r"require<profile-summary>|<no-verify-fixpoint>|[\w-]+\(|\)")


def main() -> None:
    _, packages, tool, *arguments = sys.argv
    sys.path.append(packages)
    import llvmlite.binding as llvm

    own: dict[str, str] = {}
    for found in filter(None, map(_OWN_OPTION.match, arguments)):
        earlier = own.get("mattr") if found[1] == "mattr" else None
        own[found[1]] = f"{earlier},{found[2]}" if earlier else found[2]
    if "version" in own:
        print(*llvm.llvm_version_info, sep=".")
        return
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    source = sys.stdin.buffer.read()
    is_bitcode = source.startswith((b"BC\xc0\xde", b"\xde\xc0\x17\x0b"))
    module = llvm.parse_bitcode(source) if is_bitcode else llvm.parse_assembly(_text(source))
    module.verify()
    options = [argument for argument in arguments if not _OWN_OPTION.match(argument)]
    output = (_llc if tool == "llc" else _opt)(llvm, module, own, options)
    sys.stdout.buffer.write(output)
    sys.stdout.flush()
    os._exit(0)


def _text(source: bytes) -> str:
    """llvmlite takes only UTF-8. In the IR, any other byte means the same as its escape."""
    return re.sub(rb"[\x80-\xff]", lambda found: b"\\%02X" % found[0][0], source).decode()


def _machine(llvm: Any, triple: str, own: dict[str, str]) -> Any:
    return llvm.Target.from_triple(triple).create_target_machine(
        own.get("mcpu", ""), own.get("mattr", ""), int(own.get("O", 2)), codemodel="default"
    )


def _set_options(llvm: Any, options: list[str]) -> None:
    for option in options:
        llvm.set_option("llvmlite", option)


def _llc(llvm: Any, module: Any, own: dict[str, str], options: list[str]) -> bytes:
    machine = _machine(llvm, module.triple, own)
    module.data_layout = str(machine.target_data)
    if limits := [option for option in options if option.startswith(("-start-", "-stop-"))]:
        # A pass is known by name only once a pipeline has held it.
        _set_options(llvm, [option for option in options if option not in limits])
        empty = llvm.parse_assembly(f'target datalayout = "{module.data_layout}"')
        machine.emit_assembly(empty)
    _set_options(llvm, limits or options)
    machine = _machine(llvm, module.triple, own)
    if own.get("filetype") == "obj":
        return bytes(machine.emit_object(module))
    return str(machine.emit_assembly(module)).encode()


def _opt(llvm: Any, module: Any, own: dict[str, str], options: list[str]) -> bytes:
    _set_options(llvm, options)
    for name in filter(None, _NO_PASSES.sub("", own.get("passes", "")).split(",")):
        level = re.fullmatch(r"default<O([0-3])>", name)
        if not level and name not in PASSES:
            sys.exit(
                f"error: the bundled LLVM has no pass {name}: name an installed one with --llvm. "
                "It has default<O0> to default<O3>, codegenprepare, consthoist, typepromotion, "
                f"separate-const-offset-from-gep<lower-gep>, {', '.join(PASSES)}"
            )
        tuning = llvm.create_pipeline_tuning_options(int(level[1]) if level else 2)
        builder = llvm.create_pass_builder(_machine(llvm, module.triple, own), tuning)
        manager = builder.getModulePassManager() if level else llvm.create_new_module_pass_manager()
        if not level:
            getattr(manager, f"add_{PASSES[name]}_pass")()
        manager.run(module, builder)
    if "passes" in own:
        try:
            module.verify()
        except RuntimeError as error:
            sys.exit(f"LLVM ERROR: Broken module found: {error}")
    return str(module).encode()


if __name__ == "__main__":
    try:
        main()
    except RuntimeError as error:
        sys.exit(str(error))
