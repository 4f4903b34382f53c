//! Maintenance windows: when the daemon may start a step that is not safe.

use jiff::civil::{Date, Time, Weekday};
use jiff::tz::TimeZone;
use jiff::{Timestamp, ToSpan};
use serde::{Deserialize, Deserializer};

use crate::text::yaml;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Window {
    /// The days on which it opens; none means every day.
    #[serde(default)]
    days: Vec<Days>,
    #[serde(deserialize_with = "time")]
    from: Time,
    /// If it is not after `from`, it is on the next day.
    #[serde(deserialize_with = "time")]
    to: Time,
    #[serde(default = "utc", deserialize_with = "zone")]
    time_zone: TimeZone,
}

/// `Sat`, or `Mon-Fri`.
#[derive(Clone, Debug)]
struct Days(Weekday, Weekday);

impl<'de> Deserialize<'de> for Days {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        yaml::parsed(deserializer, |text| {
            let day = |word: &str| {
                let word = word.trim().to_lowercase();
                Weekday::Monday
                    .cycle_forward()
                    .take(7)
                    .find(|day| word.len() >= 3 && format!("{day:?}").to_lowercase().starts_with(&word))
            };
            let (first, last) = text.split_once('-').unwrap_or((text, text));
            let days = day(first).zip(day(last)).map(|(first, last)| Self(first, last));
            days.ok_or_else(|| format!("{text:?} is not a day; write it like Sat or Mon-Fri"))
        })
    }
}

fn time<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Time, D::Error> {
    yaml::parsed(deserializer, |text| {
        let time = Time::strptime("%H:%M", if text.trim() == "24:00" { "00:00" } else { text.trim() });
        time.map_err(|_| format!("{text:?} is not a time of day; write it like 22:30"))
    })
}

fn utc() -> TimeZone {
    TimeZone::UTC
}

fn zone<'de, D: Deserializer<'de>>(deserializer: D) -> Result<TimeZone, D::Error> {
    yaml::parsed(deserializer, |text| {
        TimeZone::get(text.trim()).map_err(|_| format!("{text:?} is not a time zone; write it like Europe/Berlin"))
    })
}

impl Window {
    /// Its start and end, if it opens on that day.
    fn on(&self, date: Date) -> Option<(Timestamp, Timestamp)> {
        let has_day = |Days(first, last): &Days| date.weekday().since(*first) <= last.since(*first);
        if !self.days.is_empty() && !self.days.iter().any(has_day) {
            return None;
        }
        let last_date = if self.to > self.from { date } else { date.tomorrow().ok()? };
        let instant = |date: Date, time| self.time_zone.to_timestamp(date.to_datetime(time)).ok();
        instant(date, self.from).zip(instant(last_date, self.to)).filter(|(start, end)| start < end)
    }
}

/// When the next window opens; `None` while one is open, and where there are none.
pub fn closed_until(windows: &[Window], now: Timestamp) -> Option<Timestamp> {
    let spans = windows.iter().flat_map(|window| {
        let today = window.time_zone.to_datetime(now).date();
        // Two weeks, since a change of the clocks can swallow a window.
        (-1..15).filter_map(move |days| window.on(today.checked_add(days.days()).ok()?))
    });
    spans.filter(|(_, end)| *end > now).map(|(start, _)| start).min().filter(|start| *start > now)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn opens(window: &str, now: &str) -> Option<String> {
        let windows: Vec<Window> = yaml::documents("test", window).unwrap();
        closed_until(&windows, now.parse().unwrap()).map(|time| time.to_string())
    }

    #[test]
    fn a_night_belongs_to_the_day_on_which_it_begins() {
        let nights = "{days: [fri-Sunday], from: 22:00, to: 6:00, timeZone: Europe/Berlin}";
        // 2026-01-05 is a Monday.
        assert_eq!(opens(nights, "2026-01-05T04:59:00Z"), None);
        assert_eq!(opens(nights, "2026-01-05T05:00:00Z").unwrap(), "2026-01-09T21:00:00Z");
        assert_eq!(opens(nights, "2026-07-06T04:00:00Z").unwrap(), "2026-07-10T20:00:00Z");
    }

    #[test]
    fn a_window_that_the_change_of_clocks_swallows_waits_a_week() {
        let window = "{days: [Sun], from: '02:00', to: '03:00', timeZone: Europe/Berlin}";
        assert_eq!(opens(window, "2026-03-28T12:00:00Z").unwrap(), "2026-04-05T00:00:00Z");
    }

    #[test]
    fn a_whole_day_is_open_throughout() {
        assert_eq!(opens("{days: [Mon], from: '00:00', to: '24:00'}", "2026-01-05T23:59:00Z"), None);
    }

    #[test]
    fn what_is_misspelt_is_refused() {
        for wrong in [
            "days: [S], from: '1:00', to: '2:00'",
            "from: 10pm, to: '2:00'",
            "from: '1:00', to: '2:00', timeZone: CEST",
        ] {
            assert!(yaml::documents::<Window>("test", &format!("{{{wrong}}}")).is_err(), "{wrong}");
        }
    }
}
