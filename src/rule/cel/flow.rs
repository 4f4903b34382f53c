//! Which variables an expression's value can come from, so that a write's kinds are known before it runs.

use std::collections::BTreeSet;

use cel::IdedExpr;
use cel::common::ast::{EntryExpr, Expr, operators};

/// Calls that hand on what their first operand holds.
const FROM_FIRST: &[&str] = &[
    operators::INDEX,
    operators::OPT_INDEX,
    operators::OPT_SELECT,
    "value",
    "flatten",
    "distinct",
    "reverse",
    "slice",
    "@built",
    "@looped",
    "@json",
    "@sortPairs",
];
const FROM_ALL: &[&str] = &[operators::ADD, "orValue", "or"];

pub fn sources(expression: &IdedExpr) -> BTreeSet<String> {
    let of_all = |parts: &mut dyn Iterator<Item = &IdedExpr>| parts.flat_map(sources).collect();
    match &expression.expr {
        Expr::Ident(name) => [name.clone()].into(),
        // Nothing in metadata is an object, so `self.metadata.name` does not make `self` a target.
        Expr::Select(select) if select.test || select.field == "metadata" => BTreeSet::new(),
        Expr::Select(select) => sources(&select.operand),
        Expr::List(list) => of_all(&mut list.elements.iter()),
        Expr::Map(map) => of_all(&mut map.entries.iter().filter_map(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => Some(&entry.value),
            EntryExpr::StructField(_) => None,
        })),
        Expr::Call(call) => {
            let mut operands = call.target.as_deref().into_iter().chain(&call.args);
            match call.func_name.as_str() {
                operators::CONDITIONAL => of_all(&mut operands.skip(1)),
                name if FROM_FIRST.contains(&name) => of_all(&mut operands.take(1)),
                name if FROM_ALL.contains(&name) => of_all(&mut operands),
                _ => BTreeSet::new(),
            }
        }
        Expr::Comprehension(found) => {
            let mut names = sources(&found.loop_step);
            names.remove(&found.accu_var);
            if names.remove(&found.iter_var) {
                names.extend(sources(&found.iter_range));
            }
            names
        }
        _ => BTreeSet::new(),
    }
}
