"""Symbols and imports, in each language."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from graphlore.checkout.source import Source
from graphlore.checkout.symbols import symbols_in
from graphlore.features.code.import_resolver import Resolver
from graphlore.features.code.imports import imports_in

FILES = {
    "src/shop/cart.py": """import os.path, shop.money as m
from . import tax
from .pay.card import charge
from yaml import load
LIMIT, FLOOR = 3, 1
try:
    @cache
    async def total(): from shop import VERSION
except ImportError: pass
class Cart:
    def add(self):
        def inner(): pass
""",
    "web/app.tsx": """import React from "react"; import type { A } from "./api.js";
export * from "./parts"; import x = require("@scope/kit/deep"); import("@/lazy");
export const App = () => <div />, size = 3;
export default function () {}
interface Props { render(): void }
namespace Ui { export abstract class Box { #open() {}; close = () => 1 } }
type Id = string; enum Mode { On }
""",
    "web/old.cjs": """const api = require("./api"), fs = require("node:fs"); other("./parts");
exports.run = function () {}; Job.prototype.stop = () => 1; window.x = 1;
class Job { static make() {} }
""",
    "svc/main.go": """package main
import ("fmt"; db "example.com/svc/store")
const Max, Min = 9, 1
type Server struct{}
func (s *Server[T]) Serve() {}
func main() { var local = 1 }
""",
    "crate/src/net/tcp.rs": """use crate::{config::Config, Error as E}; use super::udp::*;
use serde::Serialize; mod frame;
#[derive(Debug)]
pub struct Conn;
impl<T> Read for Conn<T> { fn read() {} }
trait Dial { fn dial(); }
mod tests { use super::*; fn works() {} }
""",
    "app/src/com/shop/Cart.java": """package com.shop;
import java.util.List; import static com.shop.pay.Card.charge; import com.shop.tax.*;
public class Cart {
  static final int MAX = 3;
  Cart() {}
  enum State { OPEN; void close() {} }
}
""",
}
OTHERS = """src/shop/__init__.py src/shop/money.py src/shop/tax.py src/shop/pay/card.py
    src/shop/os.py web/api.ts web/parts/index.ts web/src/lazy.ts svc/go.mod svc/store/db.go
    svc/store/db_test.go crate/src/lib.rs crate/src/config.rs crate/src/net/udp.rs
    crate/src/net/tcp/frame.rs app/src/com/shop/pay/Card.java app/src/com/shop/tax/Vat.java"""
EXPECTED = {
    "src/shop/cart.py": (
        "variable LIMIT 5, variable FLOOR 5, function total 7, class Cart 10, method Cart.add 11",
        "__init__.py money.py card.py tax.py",
        "os yaml",
    ),
    "web/app.tsx": (
        "function App 3, variable size 3, function default 4, interface Props 5, "
        "method Props.render 5, module Ui 6, class Ui.Box 6, method Ui.Box.#open 6, "
        "method Ui.Box.close 6, type Id 7, enum Mode 7",
        "api.ts index.ts lazy.ts",
        "@scope/kit react",
    ),
    "web/old.cjs": (
        "function run 2, method Job.stop 2, class Job 3, method Job.make 3",
        "api.ts",
        "node:fs",
    ),
    "svc/main.go": (
        "variable Max 3, variable Min 3, type Server 4, method Server.Serve 5, function main 6",
        "db.go",
        "fmt",
    ),
    "crate/src/net/tcp.rs": (
        "struct Conn 3, impl Conn 5, method Conn.read 5, trait Dial 6, method Dial.dial 6, "
        "module tests 7, function tests.works 7",
        "config.rs lib.rs frame.rs udp.rs",
        "serde",
    ),
    "app/src/com/shop/Cart.java": (
        "class Cart 3, variable Cart.MAX 4, method Cart.Cart 5, enum Cart.State 6, "
        "method Cart.State.close 6",
        "Card.java Vat.java",
        "java.util",
    ),
}


def read(path, text):
    source = Source(path, text, "")
    go_mod = Source("svc/go.mod", b"module example.com/svc\n", "")
    resolver = Resolver([*FILES, *OTHERS.split()], lambda path: go_mod)
    return symbols_in(source), *resolver.resolve(path, imports_in(source))


@pytest.mark.parametrize("path", FILES)
def test_symbols_and_imports_are_found_in_each_language(path):
    symbols, files, packages = read(path, FILES[path].encode())
    assert (
        ", ".join(f"{symbol.kind} {symbol.name} {symbol.line}" for symbol in symbols),
        " ".join(file.rpartition("/")[2] for file in files),
        " ".join(packages),
    ) == EXPECTED[path]


@settings(max_examples=60)
@given(st.sampled_from(list(FILES)), st.integers(0, 300), st.integers(0, 40), st.binary(max_size=9))
def test_a_broken_file_gives_what_it_can(path, at, cut, junk):
    text = FILES[path].encode()
    text = text[:at] + junk + text[at + cut :]
    symbols, files, _ = read(path, text)
    assert all(1 <= each.line <= each.end_line <= text.count(b"\n") + 1 for each in symbols)
    assert set(files) <= {*FILES, *OTHERS.split()}


def test_deep_nesting_is_cut_short():
    symbols = symbols_in(Source("a.rs", b"mod a {" * 2000 + b"}" * 2000, ""))
    assert 0 < len(symbols) <= 40


def test_a_statement_that_defines_many_names_is_read_once(monkeypatch):
    hashed = []
    monkeypatch.setattr("graphlore.checkout.symbols.digest_of", hashed.append)
    data = f"var {','.join(f'a{n}={n}' for n in range(500))};".encode()
    assert len(symbols_in(Source("bundle.js", data, ""))) == 500
    assert hashed == [data]
