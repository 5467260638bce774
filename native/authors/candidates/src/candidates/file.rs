//! What has been added to one test file.

use std::collections::HashSet;

use antigen_events::CompileError;
use antigen_events::unit::Unit;
use antigen_runner::units::TestLocation;
use antigen_syntax::{Joined, Language, Member, Role, TestFile, disabled};

use crate::rules::{Reached, imports_to_blame, uses};

pub struct CandidateFile {
    pub test_location: TestLocation,
    /// The file of the unit that it tests.
    pub unit: String,
    /// Set where the tests are in another package than the unit.
    unit_import: Option<String>,
    /// Whether its tests check the architecture. They run none of the code, so coverage cannot judge them.
    pub checks_structure: bool,
    /// The person's file. Tests that an earlier run disabled are enabled in it, until they are seen to fail.
    base: Option<TestFile>,
    /// The file that new tests are added to: the person's file, or else the author's class with no members.
    frame: Option<TestFile>,
    pub imports: Vec<String>,
    pub entries: Vec<Entry>,
}

pub struct Entry {
    pub member: Member,
    /// Whether an earlier author wrote it.
    pub is_draft: bool,
    pub reached: Reached,
    /// Whether it shows a suspected bug, and is disabled.
    pub is_suspect: bool,
    pub is_main_path: bool,
}

impl Entry {
    pub fn new(member: Member) -> Self {
        Self { member, is_draft: false, reached: Reached::Written, is_suspect: false, is_main_path: false }
    }

    pub fn is_pending(&self) -> bool {
        self.reached < Reached::Kept
    }

    pub fn is_test(&self) -> bool {
        self.member.role == Role::Test
    }
}

impl CandidateFile {
    pub fn new(test_location: TestLocation, unit: &Unit, checks_structure: bool) -> Self {
        let is_elsewhere = test_location.language.is_jvm() && test_location.package != unit.package;
        let unit_import =
            is_elsewhere.then(|| format!("import {}{}", unit.qualified_name(), test_location.language.terminator()));
        let (base, frame, imports, entries) = Default::default();
        let mut candidate_file = Self {
            test_location,
            unit: unit.file.clone(),
            unit_import,
            checks_structure,
            base,
            frame,
            imports,
            entries,
        };
        candidate_file.enable(|_| true);
        candidate_file
    }

    /// Enables the chosen tests among those that an earlier run disabled. The others stay disabled.
    pub fn enable(&mut self, is_chosen: impl Fn(&Member) -> bool) {
        let TestLocation { language, class, existing, .. } = &self.test_location;
        self.base = existing.as_ref().and_then(|file| match disabled::enable(file, is_chosen) {
            source if source == file.source => Some(file.clone()),
            source => TestFile::parse(*language, &source, class),
        });
        self.frame = self.base.clone();
    }

    /// Disables a test that is pending. Returns false if its framework has no way to.
    pub fn disable(&mut self, index: usize, method: &str, reason: &str) -> bool {
        let entry = &mut self.entries[index];
        let Some((member, import)) = disabled::disable(self.test_location.language, &entry.member, method, reason)
        else {
            return false;
        };
        (entry.member, entry.is_suspect) = (member, true);
        self.add_imports(import.as_slice());
        true
    }

    /// An author may leave out the class around its members.
    pub fn read(&self, source: &str) -> Option<TestFile> {
        let TestLocation { language, class, .. } = &self.test_location;
        let source = source.replace("\r\n", "\n");
        let has_tests = |file: &TestFile| file.tests().next().is_some();
        TestFile::parse(*language, &source, class).filter(has_tests).or_else(|| {
            language.is_jvm().then_some(())?;
            let (imports, members): (Vec<&str>, Vec<&str>) =
                source.lines().partition(|line| line.starts_with("import "));
            let members: String = members.iter().map(|line| format!("    {line}\n")).collect();
            TestFile::parse(*language, &format!("{}\nclass {class} {{\n{members}}}\n", imports.join("\n")), class)
                .filter(has_tests)
        })
    }

    pub fn open(&mut self, offered: &TestFile) {
        let TestLocation { language, package, class, .. } = &self.test_location;
        self.frame = self.frame.take().or_else(|| offered.emptied(*language, package, class));
        self.add_imports(&offered.imports);
        self.add_imports(self.unit_import.clone().as_slice());
    }

    pub fn add_imports(&mut self, imports: &[String]) {
        let language = &self.test_location.language;
        let key = |import: &str| {
            // `import a.b` and `import a.c` both bring `a`, and each is needed.
            let is_path = *language == Language::Python && import.starts_with("import ");
            language.imported_name(import).filter(|_| !is_path).unwrap_or(import).to_owned()
        };
        let own = self.frame.iter().flat_map(|frame| &frame.imports);
        let taken: HashSet<String> = own.chain(&self.imports).map(|import| key(import)).collect();
        let is_new = |import: &&String| !taken.contains(&key(import));
        self.imports.extend(imports.iter().filter(is_new).cloned());
    }

    pub fn members(&self) -> impl Iterator<Item = &Member> {
        self.frame.iter().flat_map(|frame| &frame.members).chain(self.entries.iter().map(|entry| &entry.member))
    }

    pub fn is_trying(&self) -> bool {
        self.entries.iter().any(Entry::is_pending)
    }

    /// The file with its new members, and the lines of each entry. `None` if nothing has changed.
    pub fn render(&self) -> Option<Joined> {
        let has_enabled =
            self.base.as_ref().map(|it| &it.source) != self.test_location.existing.as_ref().map(|it| &it.source);
        let frame = self.frame.as_ref().filter(|_| !self.entries.is_empty() || has_enabled)?;
        let imports: Vec<&str> = self.imports.iter().map(String::as_str).collect();
        Some(frame.joined(&imports, &self.entries.iter().map(|entry| &entry.member).collect::<Vec<_>>()))
    }

    /// The new imports that are to blame for a compile error.
    pub fn imports_at(&self, joined: &Joined, error: &CompileError) -> Vec<String> {
        let line = error.line_in(&joined.source).trim();
        let held = joined.imports.iter().filter(|(lines, _)| lines.contains(&error.line)).map(|(_, import)| import);
        let there: Vec<String> = held.chain(self.imports.iter().filter(|import| *import == line)).cloned().collect();
        imports_to_blame(there, error, |import| self.test_location.language.imported_name(import))
    }

    /// Removes the helpers, fields and imports that no remaining test uses.
    pub fn tidy(&mut self) {
        let has_pending = self.entries.iter().any(|entry| entry.is_pending() && entry.is_test());
        self.entries.retain(|entry| has_pending || !entry.is_pending());
        // A field with an annotation always stays, since a framework may inject it into code that does not name it.
        let is_root = |entry: &&Entry| match entry.member.role {
            Role::Test => true,
            Role::Lifecycle => self.entries.iter().any(|it| it.is_test() && it.member.is_within(&entry.member.within)),
            Role::Field => self.test_location.language.is_jvm() && entry.member.code.text.contains('@'),
            Role::Helper => false,
        };
        let mut used: Vec<&Entry> = self.entries.iter().filter(is_root).collect();
        let mut next = 0;
        while let Some(&user) = used.get(next) {
            let is_new = |entry: &&Entry| {
                (uses(&user.member, &entry.member) || entry.member.name == user.member.name)
                    && used.iter().all(|it| it.member.key != entry.member.key)
            };
            used.extend(self.entries.iter().filter(is_new).collect::<Vec<_>>());
            next += 1;
        }
        let keys: HashSet<String> = used.iter().map(|entry| entry.member.key.clone()).collect();
        self.entries.retain(|entry| keys.contains(&entry.member.key));
        if self.entries.is_empty() {
            (self.frame, self.imports) = (self.base.clone(), Vec::new());
        }
        let head = self.frame.iter().map(|frame| &frame.head).filter(|_| self.test_location.existing.is_none());
        let codes: Vec<_> = self.entries.iter().map(|entry| &entry.member.code).chain(head).collect();
        let is_used = |name: &str| codes.iter().any(|code| code.names.contains(name));
        self.imports.retain(|import| self.test_location.language.imported_name(import).is_none_or(is_used));
    }
}
