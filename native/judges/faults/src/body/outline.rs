//! The fields that the replies of one operation and status were seen to have.

use std::collections::HashSet;

use antigen_openapi::words::looks_like_data;
use antigen_openapi::{DOCUMENT_FIELDS, Shape};
use indexmap::IndexMap;

use super::{Contract, FieldPath, Step};
use crate::json::{Document, Node, Value};

const MAX_SPECIMEN_BYTES: usize = 500;

/// A value, and the body that it is in.
type Seen<'a> = (&'a Document<'a>, &'a Node);

#[derive(Debug, Default)]
pub struct Outline {
    children: IndexMap<Step, Outline>,
    /// Whether a server may add a field to this object without breaking its contract.
    pub is_open: bool,
    pub contract: Contract,
    /// The text of a value that was seen here, and that is neither null nor empty.
    pub specimen: Option<String>,
    /// The text of any value that was seen here. Of a long one, its two ends.
    pub example: String,
    /// How many fields the spec declares here that no reply held.
    unseen: usize,
}

/// One value that a field's path leads to.
#[derive(Clone, Copy)]
pub struct Occurrence<'a> {
    pub node: &'a Node,
    /// The object that holds it, and its index among the members.
    pub holder: Option<(&'a Node, usize)>,
}

impl Outline {
    /// `swapped` holds keys that are known to be data because they changed from one run to the next.
    pub fn of_bodies(bodies: &[&Document], shape: &Shape, swapped: &HashSet<String>) -> Self {
        let mut outline = Self::of(&bodies.iter().map(|body| (*body, &body.root)).collect::<Vec<_>>(), shape, swapped);
        // With no schema, an inner object may as well be a map that the test filled. The body itself is a record.
        outline.is_open |= shape.json_type().is_none() && !outline.children.contains_key(&Step::DataKeys);
        outline
    }

    fn of(nodes: &[Seen], shape: &Shape, swapped: &HashSet<String>) -> Self {
        let is_data = |key: &str| {
            !shape.declares(key) && (shape.has_data_keys() || swapped.contains(key) || looks_like_data(key))
        };
        let write_only = shape.write_only_keys();
        let mut groups: IndexMap<Step, (Shape, Vec<Seen>)> = IndexMap::new();
        for &(body, node) in nodes {
            // A correct test does not expect a field that the spec keeps out of replies.
            for member in node.members().iter().filter(|member| !write_only.contains(&member.key.as_str())) {
                let step = if is_data(&member.key) { Step::DataKeys } else { Step::Key(member.key.clone()) };
                groups
                    .entry(step)
                    .or_insert_with(|| (shape.member(&member.key), Vec::new()))
                    .1
                    .push((body, &member.node));
            }
            if !node.elements().is_empty() {
                groups
                    .entry(Step::Elements)
                    .or_insert_with(|| (shape.items(), Vec::new()))
                    .1
                    .extend(node.elements().iter().map(|element| (body, element)));
            }
        }

        let declared = shape.declared_keys();
        let is_seen = |key: &str| groups.contains_key(&Step::Key(key.to_owned()));
        let hidden_items = if groups.contains_key(&Step::Elements) { 0 } else { shape.items().declared_keys().len() };
        let unseen = declared.iter().filter(|key| !is_seen(key)).count() + hidden_items;
        let is_open = !declared.is_empty()
            && !shape.is_closed()
            && !shape.has_data_keys()
            && !groups.contains_key(&Step::DataKeys);
        let child = |(step, (inner, nodes)): (Step, (Shape, Vec<Seen>))| {
            let mut child = Self::of(&nodes, &inner, swapped);
            child.contract.is_required = matches!(&step, Step::Key(key) if shape.requires(key));
            (step, child)
        };
        let children = groups.into_iter().map(child).collect();
        let mut texts = nodes.iter().map(|(body, node)| body.source(node));
        let is_telling = |text: &&str| !["null", "\"\"", "[]"].contains(text);
        let specimen =
            texts.clone().filter(is_telling).find(|text| text.len() <= MAX_SPECIMEN_BYTES).map(str::to_owned);
        let example = match texts.clone().find(is_telling).or(texts.next()).unwrap_or_default() {
            long if long.len() > MAX_SPECIMEN_BYTES => {
                long.chars().take(1).chain(['…']).chain(long.chars().last()).collect()
            }
            short => short.to_owned(),
        };
        Self { children, is_open, contract: Contract::of(shape), specimen, example, unseen }
    }

    /// The field must be one of [`Self::fields`].
    pub fn at(&self, field: &FieldPath) -> &Self {
        field.0.iter().fold(self, |outline, step| outline.children.get(step).unwrap_or(outline))
    }

    pub fn children(&self) -> impl ExactSizeIterator<Item = (&Step, &Self)> {
        self.children.iter()
    }

    /// The body itself and every field in it, parents first.
    pub fn fields(&self) -> Vec<(FieldPath, &Self)> {
        let (mut fields, mut waiting) = (Vec::new(), vec![(FieldPath::default(), self)]);
        while let Some((path, outline)) = waiting.pop() {
            waiting.extend(outline.children.iter().rev().map(|(step, child)| (path.then(step.clone()), child)));
            fields.push((path, outline));
        }
        fields
    }

    pub fn is_document(&self) -> bool {
        self.fields().len() > DOCUMENT_FIELDS
    }

    pub fn unseen_fields(&self) -> usize {
        self.unseen + self.children.values().map(Self::unseen_fields).sum::<usize>()
    }

    pub fn member(&self, key: &str) -> Option<&Self> {
        self.children.get(&self.step_to(key))
    }

    pub fn elements(&self) -> Option<&Self> {
        self.children.get(&Step::Elements)
    }

    /// The values that `steps` lead to from `root`, in the order of the text.
    pub fn sites<'a>(&self, root: &'a Node, steps: &[Step]) -> Vec<Occurrence<'a>> {
        let (mut sites, mut outline) = (vec![Occurrence { node: root, holder: None }], self);
        for step in steps {
            sites = sites.iter().flat_map(|site| outline.below(site.node, step)).collect();
            let Some(child) = outline.children.get(step) else { return Vec::new() };
            outline = child;
        }
        sites
    }

    /// The same values, in groups that have the same keys in the place of each `*`.
    pub fn sites_by_data_keys<'a>(&self, root: &'a Node, steps: &[Step]) -> Vec<Vec<Occurrence<'a>>> {
        let (mut groups, mut outline) = (vec![vec![Occurrence { node: root, holder: None }]], self);
        for step in steps {
            let split = |group: Vec<Occurrence<'a>>| {
                let mut by_key: IndexMap<Option<&str>, Vec<Occurrence<'a>>> = IndexMap::new();
                for site in group.iter().flat_map(|site| outline.below(site.node, step)) {
                    let holder = site.holder.filter(|_| *step == Step::DataKeys);
                    by_key
                        .entry(holder.map(|(node, index)| node.members()[index].key.as_str()))
                        .or_default()
                        .push(site);
                }
                by_key.into_values()
            };
            groups = groups.into_iter().flat_map(split).collect();
            let Some(child) = outline.children.get(step) else { return Vec::new() };
            outline = child;
        }
        groups
    }

    fn below<'a>(&self, node: &'a Node, step: &Step) -> Vec<Occurrence<'a>> {
        let is_meant = |key: &str| match step {
            Step::Key(wanted) => key == wanted,
            _ => self.step_to(key) == *step,
        };
        match &node.value {
            Value::Array(elements) if *step == Step::Elements => {
                elements.iter().map(|node| Occurrence { node, holder: None }).collect()
            }
            Value::Object(members) => (members.iter().enumerate())
                .filter(|(_, member)| is_meant(&member.key))
                .map(|(index, member)| Occurrence { node: &member.node, holder: Some((node, index)) })
                .collect(),
            _ => Vec::new(),
        }
    }

    pub fn step_to(&self, key: &str) -> Step {
        Some(Step::Key(key.to_owned())).filter(|named| self.children.contains_key(named)).unwrap_or(Step::DataKeys)
    }
}

/// Compares the replies to one request in two runs. Where each object has keys that the other lacks, those keys are
/// data. Where only one has more, they are optional fields.
pub fn collect_swapped_keys(one: &Node, other: &Node, swapped: &mut HashSet<String>) {
    let keys = |node: &Node| node.members().iter().map(|member| member.key.clone()).collect::<HashSet<_>>();
    let (ours, theirs) = (keys(one), keys(other));
    if !ours.is_subset(&theirs) && !theirs.is_subset(&ours) {
        swapped.extend(ours.symmetric_difference(&theirs).cloned());
    }
    for member in one.members() {
        if let Some(twin) = other.members().iter().find(|twin| twin.key == member.key) {
            collect_swapped_keys(&member.node, &twin.node, swapped);
        }
    }
    // In longer lists the same location may hold different things, whose fields differ for good reason.
    if let ([one], [other]) = (one.elements(), other.elements()) {
        collect_swapped_keys(one, other, swapped);
    }
}
