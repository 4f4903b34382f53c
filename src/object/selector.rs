//! Label selectors, in both of the shapes that Kubernetes uses.

use super::Json;

/// Whether the selector in an object's `spec.selector` picks these labels.
pub fn picks(selector: &Json, labels: &Json) -> Result<bool, String> {
    let (equal, expressions) = (selector.get("matchLabels"), selector.get("matchExpressions"));
    if selector.is_null() {
        return Ok(false);
    }
    if equal.is_null() && expressions.is_null() {
        return Ok(has_all(labels, selector));
    }
    let mut picked = has_all(labels, equal);
    for expression in expressions.items() {
        let label = labels.get(expression.get("key").text());
        let listed = expression.get("values").items().contains(label);
        picked &= match expression.get("operator").text() {
            "In" => listed,
            "NotIn" => !listed,
            "Exists" => !label.is_null(),
            "DoesNotExist" => label.is_null(),
            other => return Err(format!("unknown selector operator {other:?}")),
        };
    }
    Ok(picked)
}

pub fn has_all(labels: &Json, wanted: &Json) -> bool {
    wanted.fields().iter().all(|(key, value)| labels.get(key) == value)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn both_shapes_pick_as_kubernetes_does() {
        let labels = Json::from(&json!({"app": "db", "tier": "back"}));
        let expression =
            |key, operator| json!({"matchExpressions": [{"key": key, "operator": operator, "values": ["db"]}]});
        for (selector, expected) in [
            (json!(null), false),
            (json!({}), true),
            (json!({"app": "db"}), true),
            (json!({"matchLabels": {"app": "db", "tier": "front"}}), false),
            (expression("app", "In"), true),
            (expression("app", "NotIn"), false),
            (expression("zone", "NotIn"), true),
            (expression("zone", "Exists"), false),
            (expression("zone", "DoesNotExist"), true),
        ] {
            assert_eq!(picks(&Json::from(&selector), &labels), Ok(expected), "{selector}");
        }
    }
}
