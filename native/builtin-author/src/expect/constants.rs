//! The values that follow from nothing else in a test, and that are the same whenever and wherever it runs.

use std::collections::HashSet;

use antigen_engine::Secrets;
use antigen_openapi::Shape;
use serde_json::Value;
use time::Duration;

use super::breaks::is_as_promised;
use super::view::{Field, Standing};
use super::{Claim, Expected, View};
use crate::BuiltinSettings;
use crate::request::is_identity;
use crate::value::{Key, instant, last_name, plain_text, sole_value_at};
use crate::words::{self, mentions};

/// Those that say what state a thing is in.
const MAX_TELLING: usize = 6;
/// More would make the test a snapshot.
const MAX_CONSTANTS: usize = 40;
const MAX_TEXT_LENGTH: usize = 80;
const MAX_NUMBER: f64 = 1e8;
/// Well within the hour that the generated test allows.
const RECENT: Duration = Duration::minutes(10);
/// These follow the clock or the server's other data, however steady they look.
const DRIFTING: &str =
    "id ids pid uid time times timestamp at expires uptime remaining elapsed delta ttl sequence revision";
/// These count up for as long as there are others of the kind.
const RANKS: &str = "number index position order rank";
/// These differ from one installation or release to the next.
const OF_THE_INSTALLATION: &str = "version build commit revision host hostname port address home directory dir path env \
                                   environment region node instance cluster peers original";
/// Outside the test's own data, only such numbers are no tally of what others have.
const SETTINGS: &str = "max min limit default page timeout";

impl View<'_> {
    /// `samples` are more replies to the same call. With `explained`, adds every value that no test at all speaks of.
    pub(super) fn add_constants(
        &mut self,
        settings: &BuiltinSettings,
        samples: &[&Value],
        explained: Option<&HashSet<Field>>,
    ) {
        if self.values.len() < 2 {
            return;
        }
        let (exchange, shape) = (&self.runs[0].exchanges[self.place], self.shape(settings));
        let is_new = self.known.recipes.is_maker(exchange.operation);
        let (mut telling, mut others) = (0, 0);
        for (keys, value) in self.open_scalars() {
            let (holder, member) = descend(&shape, &keys);
            let is_open = explained.is_some_and(|it| !it.contains(&self.field(&keys)));
            let mut seen = self.values.iter().chain(samples).map(|other| sole_value_at(other, &keys));
            let is_constant = seen.all(|other| other == Some(value))
                && self.may_pin(&keys, value, settings)
                && is_as_promised(value, &member);
            if is_constant && self.is_telling(&keys, value, &holder, &member) && telling < MAX_TELLING {
                telling += 1;
                self.claim(keys, Expected::Literal(value.clone()));
            } else if is_constant && is_open && others < MAX_CONSTANTS {
                others += 1;
                self.claim(keys, Expected::Literal(value.clone()));
            } else if (is_open || is_new && explained.is_some() && keys.len() == 1) && self.is_recent(&keys) {
                self.claims.push(Claim::IsRecent(keys));
            } else if let Some(ending) =
                Some(&keys).filter(|_| is_open && !self.is_in_foreign_object(&keys)).and_then(|it| self.ending_of(it))
            {
                self.claims.push(Claim::EndsWith(keys, ending));
            }
        }
        if let Some(explained) = explained.filter(|_| self.standing == Standing::Own && self.enters_lists) {
            self.add_sizes(samples, explained);
        }
    }

    fn shape<'s>(&self, settings: &'s BuiltinSettings) -> Shape<'s> {
        let exchange = &self.runs[0].exchanges[self.place];
        let reply = settings.spec.response_shape(&settings.spec.operations[exchange.operation], exchange.status);
        descend(&reply, &self.field(&[]).1).1
    }

    fn add_sizes(&mut self, samples: &[&Value], explained: &HashSet<Field>) {
        for (keys, value) in self.nodes().into_iter().filter(|(keys, _)| keys.len() == 1) {
            let size = |value: &Value| value.as_array().map(Vec::len);
            let is_steady =
                self.values.iter().chain(samples).all(|it| sole_value_at(it, &keys).and_then(size) == size(value));
            let is_open = !self.covered.contains(&keys) && !explained.contains(&self.field(&keys));
            let is_own = !self.is_unsteady(last_name(&keys)) && !self.is_in_foreign_object(&keys);
            let is_said = self
                .covered
                .iter()
                .any(|it| it.starts_with(&keys) && self.claims.iter().any(|it| matches!(it, Claim::Matches(..))));
            if let Some(size) = size(value).filter(|&size| size > 0 && is_steady && is_open && is_own && !is_said) {
                self.claims.push(Claim::HasSize(keys, size));
            }
        }
    }

    fn is_telling(&self, keys: &[Key], value: &Value, holder: &Shape<'_>, member: &Shape<'_>) -> bool {
        let name = last_name(keys);
        let says_much = match value {
            Value::String(text) => {
                words::among(name, "status state") && !text.is_empty() || member.allowed_values().len() > 1
            }
            _ => holder.requires(name),
        };
        says_much
            && keys.len() <= 2
            && !keys.contains(&Key::First)
            && (self.standing == Standing::Own || name == "page")
    }

    fn may_pin(&self, keys: &[Key], value: &Value, settings: &BuiltinSettings) -> bool {
        let subject = self.known.recipes.atlas.subject(self.call.operation);
        let (name, is_own) =
            (Some(last_name(keys)).filter(|it| !it.is_empty()).unwrap_or(subject), self.standing == Standing::Own);
        let whole_name = keys.iter().filter_map(Key::as_name).chain([subject]).collect::<Vec<_>>().join(" ");
        let is_steady = match value {
            Value::Number(number) if is_own => {
                let is_zero = number.as_f64() == Some(0.0);
                number.as_f64().is_some_and(|it| it.abs() < MAX_NUMBER)
                    && (is_zero || !words::ends_in(name, DRIFTING) && !mentions(name, "size duration"))
                    && (!words::ends_in(name, RANKS) || self.call.target().is_some())
            }
            Value::Number(_) => mentions(name, SETTINGS) && !mentions(name, "total count pages last"),
            Value::String(text) => {
                let is_place = text.contains("://")
                    || text.starts_with(['/', '~'])
                    || text.contains(":\\")
                    || text.contains("localhost")
                    || text.contains("127.0.0.1");
                // A server that joins a set may give another order each time that it is started.
                let is_list = text.contains(',') && text.split(',').all(|item| !item.trim().contains(' '));
                text.len() <= MAX_TEXT_LENGTH
                    && !is_list
                    && !is_place
                    && !words::looks_like_data(text)
                    && (text.is_empty() || !self.may_name_the_account(name, text))
            }
            _ => true,
        };
        let is_secret = Secrets::is_sensitive_name(name) && value.is_string()
            || settings.secrets.mask(&plain_text(value)) != plain_text(value);
        is_steady
            && !is_secret
            && (is_own || !mentions(&whole_name, OF_THE_INSTALLATION))
            && !self.is_in_foreign_object(keys)
    }

    /// The suite must pass with another user's credentials too.
    fn may_name_the_account(&self, name: &str, text: &str) -> bool {
        let says_who =
            words::ends_in(name, "by user username login owner author creator email principal") || text.contains('@');
        self.standing != Standing::Reference && (says_who || self.standing == Standing::Shared && is_identity(name))
    }

    fn is_recent(&self, keys: &[Key]) -> bool {
        let times = self.at(keys).unwrap_or_default().into_iter().map(instant);
        let mut pairs = times.zip(self.runs.iter().map(|run| run.exchanges[self.place].time));
        self.standing == Standing::Own
            && pairs.all(|(time, now)| time.zip(now).is_some_and(|(time, now)| (time - now).abs() < RECENT))
            && !self.is_in_foreign_object(keys)
    }
}

/// The shapes of the object that holds a place, and of the place.
fn descend<'s>(root: &Shape<'s>, keys: &[Key]) -> (Shape<'s>, Shape<'s>) {
    keys.iter().fold((root.clone(), root.clone()), |(_, holder), key| {
        let member = key.as_name().map_or_else(|| holder.items(), |name| holder.member(name));
        (holder, member)
    })
}
