//! The `values:` block.

use antigen_api_client::{GivenValue, Setting};
use antigen_base::Result;

use crate::json::{is_credential, read_json};
use crate::reader::Field;
use crate::waiver::parse_operation;

/// Those for one operation come first.
pub fn read(field: &Field) -> Result<Vec<GivenValue>> {
    let (mut particular, mut general) = (Vec::new(), Vec::new());
    for (key, entry) in field.entries()? {
        if !key.contains(char::is_whitespace) {
            general.push(("*".to_owned(), key, entry));
            continue;
        }
        let operation = parse_operation(key).map_err(|advice| entry.error("is not an operation", advice))?;
        particular.extend(entry.entries()?.into_iter().map(|(name, value)| (operation.clone(), name, value)));
    }
    let mut values: Vec<GivenValue> = Vec::new();
    for (operation, name, entry) in particular.into_iter().chain(general) {
        refuse_nested_credentials(name, &entry, false)?;
        let namesakes = values.iter().filter(|other| other.setting.is_some() && other.name == name).count();
        let number = if namesakes == 0 { String::new() } else { format!(".{}", namesakes + 1) };
        let setting = is_credential(name, &entry).then(|| Setting::named(&format!("value.{name}{number}")));
        let value = read_json(name, &entry)?;
        if value.is_null() {
            return Err(entry.error("has no value", "Give it one, or remove it."));
        }
        values.push(GivenValue { operation, name: name.to_owned(), value, setting });
    }
    Ok(values)
}

fn refuse_nested_credentials(name: &str, field: &Field, is_nested: bool) -> Result<()> {
    if field.is_map() {
        field.entries()?.iter().try_for_each(|(name, member)| refuse_nested_credentials(name, member, true))
    } else if field.is_list() {
        field.all_items().iter().try_for_each(|item| refuse_nested_credentials(name, item, true))
    } else if is_nested && is_credential(name, field) {
        let cause = "is a credential inside a larger value, so it would be written into the tests";
        Err(field.error(cause, "Give it under its own name: a name applies at any depth of the body."))
    } else {
        Ok(())
    }
}
