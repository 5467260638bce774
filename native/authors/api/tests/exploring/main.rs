//! The built-in author against mock servers, up to the suite that it writes. No JVM takes part.

mod behaviours;
mod failing_servers;
mod field_checks;
mod findings;
mod frameworks;
mod next_run;
mod ownership;
mod random_apis;
mod references;
mod refusals;
mod search;
mod set_ups;
mod states;
mod steady_tests;
mod styles;
mod suggestions;
mod support;
mod time_limits;
mod unstated_rules;
