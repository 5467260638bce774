//! Reads from a class's bytecode what state it can carry from one run to the next.
//!
//! Loading the classes again always clears that state, but costs about a third of a short run. If a class's static
//! fields are constants or start out empty, it is enough to empty those fields.

use cafebabe::attributes::AttributeData;
use cafebabe::bytecode::Opcode;
use cafebabe::constant_pool::MemberRef;
use cafebabe::{ClassAccessFlags, ClassFile, FieldAccessFlags, FieldInfo};

/// Calls that touch nothing outside their result, which no reply can change. Each is the start of `class.method`.
const INERT_CALLS: [&str; 27] = [
    "java/lang/Boolean.",
    "java/lang/Class.desiredAssertionStatus",
    "java/lang/Double.",
    "java/lang/Integer.",
    "java/lang/Long.",
    "java/lang/Object.<init>",
    "java/lang/String.",
    "java/lang/StringBuilder.",
    "java/lang/System.getProperty",
    "java/lang/System.getenv",
    "java/math/",
    "java/net/URI.",
    "java/net/http/HttpClient.new",
    "java/net/http/HttpClient$Builder.",
    "java/security/SecureRandom.<init>",
    "java/time/Duration.",
    "java/time/format/",
    "java/util/List.of",
    "java/util/Map.of",
    "java/util/Set.of",
    "java/util/regex/Pattern.compile",
    "com/fasterxml/jackson/databind/ObjectMapper.<init>",
    "com/google/gson/Gson.<init>",
    "io/restassured/config/",
    "io/restassured/path/json/config/",
    "okhttp3/OkHttpClient.<init>",
    "org/slf4j/LoggerFactory.getLogger",
];

#[derive(Debug, Default)]
pub struct Statics {
    /// The fields that hold null, zero or false when the class is new.
    pub to_empty: Vec<String>,
    /// Whether emptying those leaves the class as good as new.
    pub is_reusable: bool,
}

impl Statics {
    pub fn of(class: &ClassFile) -> Self {
        let initialiser = initialiser(class);
        let is_initialised = |field: &FieldInfo| {
            initialiser.iter().any(|step| matches!(step, Opcode::Putstatic(to) if to.name_and_type.name == field.name))
        };
        let fields = || class.fields.iter().filter(|field| field.access_flags.contains(FieldAccessFlags::STATIC));
        let is_final = |field: &FieldInfo| field.access_flags.contains(FieldAccessFlags::FINAL);
        let is_settled = |field: &FieldInfo| {
            let is_container = field.descriptor.dimensions > 0 || field.descriptor.to_string().contains("Builder");
            !is_initialised(field)
                || is_final(field) && (!is_container || field.access_flags.contains(FieldAccessFlags::SYNTHETIC))
        };
        let is_inert = |step: &&Opcode| match step {
            Opcode::Putstatic(to) => to.class_name == *class.this_class,
            Opcode::Invokestatic(call)
            | Opcode::Invokespecial(call)
            | Opcode::Invokevirtual(call)
            | Opcode::Invokeinterface(call, _) => is_inert_call(call) || makes_plain_constants(class, call),
            _ => true,
        };
        // The compiler's own classes hold the tables of `switch` statements.
        let is_table = class.access_flags.contains(ClassAccessFlags::SYNTHETIC) && class.methods.len() == 1;
        Self {
            to_empty: fields()
                .filter(|it| !is_final(it) && !is_initialised(it))
                .map(|it| it.name.to_string())
                .collect(),
            is_reusable: is_table || fields().all(is_settled) && initialiser.iter().all(is_inert),
        }
    }
}

fn initialiser<'a, 'file>(class: &'a ClassFile<'file>) -> Vec<&'a Opcode<'file>> {
    let attributes = class.methods.iter().filter(|method| method.name == "<clinit>").flat_map(|it| &it.attributes);
    let code = attributes.filter_map(|attribute| match &attribute.data {
        AttributeData::Code(code) => code.bytecode.as_ref(),
        _ => None,
    });
    code.flat_map(|code| &code.opcodes).map(|(_, step)| step).collect()
}

fn is_inert_call(call: &MemberRef) -> bool {
    let name = format!("{}.{}", call.class_name, call.name_and_type.name);
    INERT_CALLS.iter().any(|start| name.starts_with(start))
}

/// An enum builds its own constants. Without fields of their own, they can hold nothing.
fn makes_plain_constants(class: &ClassFile, call: &MemberRef) -> bool {
    class.access_flags.contains(ClassAccessFlags::ENUM)
        && call.class_name == *class.this_class
        && ["<init>", "$values"].contains(&&*call.name_and_type.name)
        && class.fields.iter().all(|field| field.access_flags.contains(FieldAccessFlags::STATIC))
}
