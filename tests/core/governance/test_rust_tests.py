"""Tests inside Rust source files."""

import pytest

from truegreen_core.governance.changed_tests.rust import split, with_tests_of

CODE = b"fn a<'x>(s: &'x str) -> &str { \"#[test] {\" }\n// #[test]\n/* /* } */ #[test] */\n"


@pytest.mark.parametrize(
    "item",
    [
        b"#[cfg(test)]\nmod tests { #[test] fn a() { let _ = ('}', '\\'', r#\"\"}\"#); } }",
        b"#[cfg(all(unix, test))]\nmod tests { }",
        b'#[tokio::test(flavor = "x")]\n#[ignore]\nasync fn a() -> Result<(), E> { [0; 1]; }',
        b"#[cfg(test)]\nuse a::{b, c};",
        b"#[cfg(test)]\nmod tests;",
    ],
)
def test_a_test_item_is_told_from_the_code_around_it(item):
    assert split(CODE + item + b"\n\nfn after() {}\n") == (CODE + b"fn after() {}", item)


def test_code_that_tests_leave_out_is_code():
    assert split(b"#[cfg(not(test))]\nfn a() {}")[1] == b""


def test_the_old_tests_come_back_beside_the_new_code():
    old = b"fn a() { 1 }\n#[test] fn kept() { old }\n#[test] fn removed() {}"
    new = b"#[test] fn added() {}\nfn a() { 2 }\n#[test] fn kept() { new }"
    assert with_tests_of(old, new) == new.replace(b"new", b"old") + b"\n#[test] fn removed() {}"
