//! Name patterns, in which `*` stands for any run of letters and `?` for one.

pub fn is_pattern(text: &str) -> bool {
    text.contains(['*', '?'])
}

pub fn any_matches(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| matches(pattern, name))
}

pub fn matches(pattern: &str, name: &str) -> bool {
    let (pattern, name) = (pattern.as_bytes(), name.as_bytes());
    let (mut in_pattern, mut in_name) = (0, 0);
    // Only the last star is ever retried, so a tenant's pattern cannot cost exponential time.
    let mut last_star = None;
    while let Some(letter) = name.get(in_name) {
        match (pattern.get(in_pattern), last_star) {
            (Some(b'*'), _) => {
                in_pattern += 1;
                last_star = Some((in_pattern, in_name));
            }
            (Some(wanted), _) if *wanted == b'?' || wanted.eq_ignore_ascii_case(letter) => {
                in_pattern += 1;
                in_name += 1;
            }
            (_, Some((after_star, taken))) => {
                (in_pattern, in_name) = (after_star, taken + 1);
                last_star = Some((in_pattern, in_name));
            }
            (_, None) => return false,
        }
    }
    pattern[in_pattern..].iter().all(|letter| *letter == b'*')
}

#[cfg(test)]
mod tests {
    use super::matches;

    #[test]
    fn a_pattern_covers_the_whole_name() {
        for pattern in ["*", "pvc-*", "*-dead*", "PVC-resize-deadloc?", "p*e*k"] {
            assert!(matches(pattern, "pvc-resize-deadlock"), "{pattern}");
        }
        for pattern in ["", "pvc", "resize*", "*resize", "pvc-resize-deadlock?"] {
            assert!(!matches(pattern, "pvc-resize-deadlock"), "{pattern}");
        }
    }
}
