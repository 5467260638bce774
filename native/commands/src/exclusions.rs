//! Checks `exclude` and `allow` against the spec, before any call is made.

use antigen_api_client::OperationGlobs;
use antigen_base::{Error, Result};
use antigen_config::Config;
use antigen_openapi::Spec;
use url::Url;

/// A rule may begin with the base path. An exclusion of the project's that matches no operation is an error, because a
/// typo in it would let the operation be called.
pub fn resolve(config: &mut Config, spec: &Spec) -> Result<()> {
    let base_url = spec.base_url(config.base_url.as_deref().map(|url| url.replace("{port}", "80")).as_deref());
    let own_path = base_url.ok().and_then(|url| Some(Url::parse(&url).ok()?.path().trim_end_matches('/').to_owned()));
    let prefixes: Vec<String> = spec.path_prefixes().into_iter().chain(own_path).filter(|it| !it.is_empty()).collect();
    let widen = |globs: &mut OperationGlobs| {
        prefixes.iter().for_each(|prefix| globs.add_without_prefix(prefix));
        for operation in spec.operations.iter().filter(|it| it.written_path != it.path) {
            globs.add_other_spelling(&operation.method, &operation.written_path, &operation.path);
        }
    };
    widen(&mut config.exclude);
    widen(&mut config.allow);

    let mut mistakes = Vec::new();
    for (rule, location) in &config.own_exclusions {
        let mut globs = OperationGlobs::default();
        globs.add(rule)?;
        widen(&mut globs);
        // A rule may also name one thing, as `DELETE /users/1` does.
        let names_one = |rule: String| {
            rule.split_once(' ')
                .is_some_and(|(method, path)| !path.contains(['*', '{']) && spec.find_operation(method, path).is_some())
        };
        if !spec.operations.iter().any(|it| globs.matches(&it.method, &it.path)) && !globs.rules().any(names_one) {
            let names = spec.operations.iter().map(ToString::to_string);
            let nearest = names.min_by_key(|name| strsim::damerau_levenshtein(name, rule)).unwrap_or_default();
            mistakes.push(format!("{location}: `{rule}` excludes no operation of the spec. The nearest is {nearest}"));
        }
    }
    if mistakes.is_empty() {
        return Ok(());
    }
    Err(Error::bad_input(mistakes.join("\n")).hint(
        "Correct the line or delete it. Write a path as the spec has it, with its {parameters}; /admin/* is all below /admin.",
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_may_spell_a_path_as_the_spec_does_in_a_routers_syntax() {
        let file = tempfile::NamedTempFile::new().unwrap();
        std::fs::write(&file, "openapi: 3.0.0\npaths: {'/users/:id': {get: {}, delete: {}}}").unwrap();
        let mut config = Config::default();
        config.exclude.add("DELETE /users/:id").unwrap();
        config.own_exclusions.push(("DELETE /users/:id".to_owned(), "--exclude".to_owned()));

        resolve(&mut config, &Spec::load(file.path()).unwrap()).unwrap();

        assert_eq!(["GET", "DELETE"].map(|method| config.exclude.matches(method, "/users/{id}")), [false, true]);
    }
}
