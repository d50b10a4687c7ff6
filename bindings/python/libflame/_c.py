"""The C headers as ctypes declarations, in the headers' own words."""

from __future__ import annotations

import ctypes as c
from typing import Any

ABI_VERSION = 1

OK = 0
ERR_MEMORY = 1
ERR_OPTION = 3
ERR_FORMAT = 4
ERR_IO = 5
ERR_OVERFLOW = 6
ERR_LIMIT = 7
ERR_MISMATCH = 8
ERR_UNSUPPORTED = 9
ERR_CALLBACK = 10

NONE = 0xFFFFFFFF
FRAME_INLINED, FRAME_WAKER, FRAME_MARKED = 1, 2, 4
METRIC_BASELINE = 1
LEAF_FIRST = 1
STAT_NODES, STAT_FRAMES, STAT_METRICS, STAT_META, STAT_BYTES = range(5)
STAT_TIME_ORDERED, STAT_FOLDED_PATHS, STAT_KEEPS, STAT_SAMPLES, STAT_LABEL_SETS = range(5, 10)
COLUMN_PARENT, COLUMN_FRAME, COLUMN_SELF = range(3)
COLUMN_SAMPLE_NODE, COLUMN_SAMPLE_LABELS, COLUMN_SAMPLE_TIME = 4, 5, 6
COLUMN_SAMPLE_DURATION, COLUMN_SAMPLE_VALUE = 7, 8
NO_TIME = -(2**63)
LABEL_NUMBER = 1
SAMPLE_TIMED = 2
FUNCTION_SEVERAL_MODULES, FUNCTION_SEVERAL_FILES = 1, 2
PROGRAM_ALONE = 1
NEXT_PROGRAMS = -2
VERDICT_UNTESTED, VERDICT_NOISE, VERDICT_GREW, VERDICT_SHRANK = range(4)
OPTION_STRING, OPTION_BOOL, OPTION_INT, OPTION_REAL, OPTION_CHOICE, OPTION_LIST = range(6)
OPTION_REQUIRED = 1
READER, EMITTER, TRANSFORM = range(3)
PLUGIN_BINARY = 2

_to = c.POINTER
_i32, _u32, _i64, _u64 = c.c_int32, c.c_uint32, c.c_int64, c.c_uint64
_size, _text, _ptr = c.c_size_t, c.c_char_p, c.c_void_p
_status = _i32
_opts = _to(_text)
_out = _to(_ptr)


def _fields(kind: Any, names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names.split()]


class Sized(c.Structure):
    """A struct that opens with its own size."""

    def __init__(self, **fields: object) -> None:
        super().__init__(size=c.sizeof(self), **fields)


class flame_error(c.Structure):
    _fields_ = (
        *_fields(_i32, "status os_error"),
        *_fields(_u64, "line offset"),
        ("reserved", _u64 * 5),
        ("message", c.c_char * 448),
    )


class flame_str(c.Structure):
    _fields_ = (("data", _to(c.c_char)), ("len", _size))


class flame_frame(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(flame_str, "name module file build_id"),
        ("address", _u64),
        *_fields(_u32, "line column kind flags start_line reserved"),
    )


class flame_label(Sized):
    _fields_ = (("size", _size), *_fields(flame_str, "key value unit"), ("flags", _u64))


class flame_sample(Sized):
    _fields_ = (
        ("size", _size),
        ("frames", _to(_u32)),
        ("depth", _size),
        *_fields(_u32, "node labels"),
        *_fields(_i64, "time duration"),
        ("flags", _u64),
    )


class flame_raw_sample(Sized):
    _fields_ = (
        ("size", _size),
        ("addresses", _to(_u64)),
        ("depth", _size),
        ("tag", _u64),
        ("time", _i64),
        *_fields(_u32, "labels reserved"),
    )


class flame_mapping(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "path build_id"),
        *_fields(_u64, "start end offset"),
    )


class flame_metric(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "name unit"),
        *_fields(_u32, "decimals flags run reserved"),
    )


class flame_row(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_i64, "x width self total base_self base_total"),
        *_fields(_u32, "parent end depth frame"),
    )


class flame_box(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "caption name figures"),
        *_fields(_u32, "function fill flags reserved"),
    )


class flame_function(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_i64, "self total base_self base_total"),
        *_fields(c.c_double, "change change_low change_high"),
        *_fields(_u32, "frame verdict flags caller"),
    )


class flame_option(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "key help fallback allowed"),
        *_fields(_u32, "type flags"),
    )


_err = _to(flame_error)

flame_alloc_fn = c.CFUNCTYPE(_ptr, _ptr, _ptr, _size, _size)
flame_read_fn = c.CFUNCTYPE(_i32, _ptr, _ptr, _size, _to(_size))
flame_warn_fn = c.CFUNCTYPE(_i32, _ptr, _err)
flame_progress_fn = c.CFUNCTYPE(_i32, _ptr, _u64, _u64)
flame_write_fn = c.CFUNCTYPE(_i32, _ptr, _ptr, _size)
flame_symbolize_fn = c.CFUNCTYPE(_i32, _ptr, _ptr, _u64, _i32, _to(_u32), _size, _to(_size))
flame_rewrite_fn = c.CFUNCTYPE(_i32, _ptr, _ptr, _u32, _to(_u32), _size, _to(_size))
probe_hook = c.CFUNCTYPE(_i32, _ptr, _ptr, _size)
hook = c.CFUNCTYPE(_status, _ptr, _ptr, _ptr, _ptr, _err)


class flame_selection(Sized):
    _fields_ = (
        ("size", _size),
        ("from", _i64),
        ("to", _i64),
        ("cuts", _i64 * 4),
        ("cut_count", _size),
        ("keeps", _u64),
    )


interval_hook = c.CFUNCTYPE(_i32, _ptr, _ptr)


class flame_program(Sized):
    _fields_ = (
        ("size", _size),
        ("argv", _to(_text)),
        ("pids", _to(_i32)),
        ("pid_count", _size),
        ("streams", _to(_i32)),
        ("flags", _u64),
        ("warn", flame_warn_fn),
        ("user", _ptr),
        ("take_interval", interval_hook),
        ("watch", c.CFUNCTYPE(None, _ptr, _ptr)),
    )


class flame_plugin(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "name help suffixes"),
        *_fields(_u32, "role flags"),
        ("user", _ptr),
        ("options", _to(flame_option)),
        ("option_count", _size),
        ("probe", probe_hook),
        *_fields(hook, "read emit transform"),
        ("prepare", c.CFUNCTYPE(_status, _ptr, _ptr, _ptr, _to(_u64), _err)),
        ("append", c.CFUNCTYPE(_status, _ptr, _ptr, _ptr, _ptr, _to(_i32), _err)),
        ("boundary", c.CFUNCTYPE(_size, _ptr, _ptr, _size)),
        ("main_file", _text),
        ("needs", _u64),
    )


class flame_source(Sized):
    _fields_ = (
        ("size", _size),
        *_fields(_text, "name path data"),
        ("len", _size),
        ("read", flame_read_fn),
        ("warn", flame_warn_fn),
        ("progress", flame_progress_fn),
        ("user", _ptr),
        ("producer", _to(flame_plugin)),
    )


_plugin, _source = _to(flame_plugin), _to(flame_source)

# Each function's result, and then its parameters.
FUNCTIONS: dict[str, tuple[Any, ...]] = {
    # base.h
    "flame_version": (_u32,),
    "flame_status_text": (_text, _status),
    "flame_context_new": (_status, flame_alloc_fn, _ptr, _out),
    "flame_context_free": (None, _ptr),
    # tree.h
    "flame_tree_new": (_status, _ptr, _opts, _out, _err),
    "flame_tree_free": (None, _ptr),
    "flame_tree_clear": (None, _ptr),
    "flame_tree_add_metric": (_status, _ptr, _to(flame_metric), _to(_u32)),
    "flame_tree_raise_decimals": (_status, _ptr, _u32, _u32),
    "flame_tree_fit_decimals": (_status, _ptr, _u32, _u32, c.c_double),
    "flame_tree_set_meta": (_status, _ptr, _text, _text),
    "flame_tree_intern": (_status, _ptr, _to(flame_frame), _to(_u32)),
    "flame_tree_descend": (_status, _ptr, _u32, _u32, _to(_u32)),
    "flame_tree_add": (_status, _ptr, _u32, _to(_i64), _size),
    "flame_tree_add_stack": (_status, _ptr, _to(_u32), _size, _u32, _to(_i64), _size),
    "flame_tree_add_names": (_status, _ptr, _to(_text), _size, _i64),
    "flame_tree_add_batch": (_status, _ptr, _to(_u32), _to(_u32), _size, _u32, _to(_i64), _size),
    "flame_tree_stat": (_u64, _ptr, _i32),
    "flame_tree_total": (_i64, _ptr, _u32),
    "flame_tree_format": (_text, _ptr),
    "flame_tree_frame": (_status, _ptr, _u32, _to(flame_frame)),
    "flame_tree_metric": (_status, _ptr, _u32, _to(flame_metric)),
    "flame_tree_meta": (_status, _ptr, _u32, _to(_text), _to(_text)),
    "flame_tree_get_meta": (_text, _ptr, _text),
    "flame_tree_warn": (_status, _ptr, _text),
    "flame_tree_warning": (_text, _ptr, _size),
    "flame_tree_intern_labels": (_status, _ptr, _to(flame_label), _size, _to(_u32)),
    "flame_tree_labels": (_status, _ptr, _u32, _to(flame_label), _size, _to(_size)),
    "flame_tree_add_samples": (_status, _ptr, _to(flame_sample), _size, _to(_i64), _size),
    "flame_tree_column": (_status, _ptr, _i32, _u32, _u32, _size, _to(_i64)),
    # read.h
    "flame_read": (_status, _ptr, _source, _text, _opts, _out, _err),
    "flame_read_many": (_status, _ptr, _source, _size, _text, _opts, _out, _err),
    "flame_read_diff": (_status, _ptr, _source, _source, _text, _opts, _out, _err),
    # ops.h
    "flame_tree_copy": (_status, _ptr, _out, _err),
    "flame_tree_merge": (_status, _ptr, _ptr, _opts, _err),
    "flame_tree_diff": (_status, _ptr, _ptr, _opts, _out, _err),
    "flame_tree_transform": (_status, _ptr, _text, _opts, _out, _err),
    "flame_tree_rewrite": (_status, _ptr, _ptr, flame_rewrite_fn, _ptr),
    # emit.h
    "flame_emit": (_status, _ptr, _text, _opts, flame_write_fn, _ptr, _err),
    "flame_emit_stream": (_status, _ptr, _text, _opts, _ptr, _err),
    "flame_emit_file": (_status, _ptr, _text, _opts, _text, _err),
    "flame_emit_buffer": (_status, _ptr, _text, _opts, _to(_to(c.c_char)), _to(_size), _err),
    "flame_buffer_free": (None, _to(c.c_char)),
    "flame_format_for_path": (_text, _ptr, _text),
    # view.h
    "flame_view_new": (_status, _ptr, _opts, _out, _err),
    "flame_view_free": (None, _ptr),
    "flame_view_count": (_size, _ptr),
    "flame_view_metric": (_u32, _ptr),
    "flame_view_rows": (_status, _ptr, _size, _size, _to(flame_row)),
    # canvas.h
    "flame_canvas_new": (_status, _ptr, _opts, _out, _err),
    "flame_canvas_free": (None, _ptr),
    "flame_canvas_view": (_ptr, _ptr),
    "flame_canvas_box": (_status, _ptr, _u32, _size, _to(flame_box)),
    "flame_canvas_line": (_status, _ptr, _i32, _u32, _size, _size, _to(flame_box), _to(_size)),
    "flame_canvas_search": (_status, _ptr, _text, _i32, _err),
    "flame_canvas_next_match": (_u32, _ptr, _u32, _i32),
    # table.h
    "flame_table_new": (_status, _ptr, _opts, _out, _err),
    "flame_table_free": (None, _ptr),
    "flame_table_count": (_size, _ptr),
    "flame_table_metric": (_u32, _ptr),
    "flame_table_total": (_status, _ptr, _to(flame_function)),
    "flame_table_functions": (_status, _ptr, _size, _size, _to(flame_function)),
    # plugin.h
    "flame_context_register": (_status, _ptr, _plugin, _err),
    "flame_plugin_at": (_plugin, _ptr, _size),
    "flame_plugin_find": (_status, _ptr, _u32, _text, _to(_plugin), _err),
    "flame_plugin_option": (_to(flame_option), _plugin, _size),
    "flame_plugin_check": (_status, _plugin, _opts, _err),
    "flame_plugin_prepare": (_status, _ptr, _plugin, _opts, _to(_u64), _err),
    "flame_error_set": (_status, _err, _status, _text),
    "flame_tree_context": (_ptr, _ptr),
    "flame_realloc": (_ptr, _ptr, _ptr, _size, _size),
    "flame_decimal_parse": (_status, _text, _size, _to(_i64), _to(_u32)),
    "flame_args_string": (_text, _ptr, _text, _size),
    "flame_args_int": (_i64, _ptr, _text),
    "flame_args_real": (c.c_double, _ptr, _text),
    "flame_args_view": (_status, _ptr, _ptr, _out, _err),
    "flame_input_peek": (_status, _ptr, _size, _to(flame_str)),
    "flame_input_skip": (None, _ptr, _size),
    "flame_input_line": (_status, _ptr, _to(flame_str)),
    "flame_input_read_at": (_status, _ptr, _u64, _ptr, _size, _to(_size)),
    "flame_input_path": (_text, _ptr),
    "flame_input_context": (_ptr, _ptr),
    "flame_input_progress": (_status, _ptr),
    "flame_tree_selection": (_status, _ptr, _ptr, _to(flame_selection)),
    "flame_tree_takes_labels": (_i32, _ptr, _u32),
    "flame_args_use_label": (_i32, _ptr, flame_str),
    "flame_input_set_line": (None, _ptr, _u64),
    "flame_input_warn": (_status, _ptr, _text),
    "flame_input_remark": (_status, _ptr, _text),
    "flame_input_fail": (_status, _ptr, _status, _text),
    "flame_output_write": (_status, _ptr, _ptr, _size),
    "flame_output_decimal": (_status, _ptr, _i64, _u32),
    "flame_output_escaped": (_status, _ptr, _i32, _text, _size),
    # arrow.h
    "flame_tree_arrow_stream": (_status, _ptr, _ptr, _err),
    # recorder.h
    "flame_recorder_new": (_status, _ptr, _opts, _out, _err),
    "flame_recorder_free": (None, _ptr),
    "flame_recorder_add": (_status, _ptr, _u64, _to(_u64), _size, _to(_i64), _size),
    "flame_recorder_intern_labels": (_status, _ptr, _to(flame_label), _size, _to(_u32)),
    "flame_recorder_add_sample": (_status, _ptr, _to(flame_raw_sample), _to(_i64), _size),
    "flame_recorder_intern_stack": (_status, _ptr, _to(flame_raw_sample), _to(_u32)),
    "flame_recorder_add_to": (_status, _ptr, _u32, _to(_i64), _size),
    "flame_recorder_drain": (_status, _ptr, _ptr, flame_symbolize_fn, _ptr, _err),
    "flame_recorder_after_fork": (None, _ptr),
}

# The same for each optional library.
OPTIONAL_FUNCTIONS: dict[str, dict[str, tuple[Any, ...]]] = {
    "xml": {"flame_xml_register": (_status, _ptr, _err)},
    "store": {
        "flame_store_register": (_status, _ptr, _err),
        "flame_store_open": (_status, _ptr, _text, _opts, _out, _err),
        "flame_store_add": (_status, _ptr, _ptr, _err),
        "flame_store_free": (None, _ptr),
    },
    "native": {
        "flame_native_register": (_status, _ptr, _err),
        "flame_symbolizer_new": (_status, _ptr, _i32, _opts, _out, _err),
        "flame_symbolizer_free": (None, _ptr),
        "flame_symbolizer_map": (_status, _ptr, _to(flame_mapping)),
        "flame_symbolize": (_i32, _ptr, _ptr, _u64, _i32, _to(_u32), _size, _to(_size)),
        "flame_symbolizer_remark": (_text, _ptr),
        "flame_sampler_new": (_status, _ptr, _i32, _opts, _out, _err),
        "flame_sampler_free": (None, _ptr),
        "flame_sampler_fd": (_i32, _ptr),
        "flame_sampler_drain": (_status, _ptr, _ptr, _err),
        "flame_sampler_set_labels": (_status, _ptr, _to(flame_label), _size),
        "flame_sampler_stop": (None, _ptr),
        "flame_sampler_remark": (_text, _ptr, _size),
        "flame_recording_new": (_status, _ptr, _to(flame_program), _out),
        "flame_recording_run": (_status, _ptr, _opts, _out, _err),
        "flame_recording_interrupt": (None, _ptr, _i32),
        "flame_recording_end": (_i32, _ptr),
    },
}
