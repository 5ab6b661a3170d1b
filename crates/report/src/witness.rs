//! A bug as an SV-COMP violation witness, in the GraphML format 1.0 with its keys for threads.
//!
//! A validator stays in a state until an edge matches. So the witness has only the steps that fix the interleaving
//! and the inputs, which every validator's control-flow graph has too.

use std::time::SystemTime;
use std::{fs, io};

use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event as Xml};
use seqc_ir::Sources;
use seqc_trace::{Event, Step, Trace};
use sha2::{Digest, Sha256};

use crate::excerpt::printable;
use seqc_engine::input::InputFile;
use seqc_engine::{Conclusion, Context, Diagnostics, Evidence, Input};
use seqc_ir::Property;

type Data = Vec<(&'static str, String)>;

/// What each key is for, and its type.
const KEYS: [(&str, &str, &[&str]); 4] = [
    (
        "graph",
        "string",
        &[
            "witness-type",
            "sourcecodelang",
            "producer",
            "specification",
            "programfile",
            "programhash",
            "architecture",
            "creationtime",
        ],
    ),
    ("node", "boolean", &["entry", "violation"]),
    ("edge", "int", &["startline"]),
    ("edge", "string", &["threadId", "createThread", "enterFunction", "assumption"]),
];

/// The file that a witness would be about. It is an error unless the program is one C file.
pub fn subject_file(input: &Input) -> Result<&InputFile, Diagnostics> {
    match &input.files[..] {
        [only] if input.is_c() => Ok(only),
        _ => Err(Diagnostics::message("a witness needs a C program of one file")),
    }
}

/// What `--witness` writes, if there is a bug.
pub fn write(report: &Conclusion) -> Result<Option<String>, Diagnostics> {
    let (context, file) = (&report.context, subject_file(&report.context.input)?);
    let Evidence::Failure(bug) = report.evidence() else { return Ok(None) };
    if bug.trace.failure.claim == seqc_ir::Claim::Terminates
        || !context.semantics.memory_model.is_sc()
    {
        return Err(Diagnostics::message(
            "a witness cannot show store buffers, or the cycle of several threads",
        ));
    }
    // The hash is of the bytes as they were saved.
    let saved = fs::read(&file.name).ok().filter(|_| !file.is_in_memory);
    let hash = Sha256::digest(saved.as_deref().unwrap_or(file.text.as_bytes()));
    let graph = vec![
        ("witness-type", "violation_witness".to_owned()),
        ("sourcecodelang", "C".to_owned()),
        ("producer", format!("seqc {}", env!("CARGO_PKG_VERSION"))),
        ("specification", specification(context, &bug.trace)?),
        ("programfile", file.name.clone()),
        ("programhash", hash.iter().map(|byte| format!("{byte:02x}")).collect()),
        ("architecture", format!("{}bit", context.semantics.pointer_bits.unwrap_or(64))),
        ("creationtime", humantime::format_rfc3339_seconds(SystemTime::now()).to_string()),
    ];
    let mut xml = Writer::new_with_indent(Vec::new(), ' ', 2);
    document(&mut xml, &graph, &edges(&bug.trace, &context.sources, &file.name))
        .expect("memory takes any text");
    Ok(Some(String::from_utf8(xml.into_inner()).expect("it was all text") + "\n"))
}

fn specification(context: &Context, trace: &Trace) -> Result<String, Diagnostics> {
    let formula = match trace.failure.claim.property() {
        Some(Property::Race) => "G ! data-race",
        Some(Property::Deadlock) => "G ! deadlock",
        Some(Property::Runtime) if trace.failure.claim == seqc_ir::Claim::ValidFree => {
            "G valid-free"
        }
        Some(Property::Runtime) => "G valid-deref",
        Some(Property::Leak) if trace.failure.claim != seqc_ir::Claim::ThreadsJoined => {
            "G valid-memtrack"
        }
        Some(Property::Assert) => "G ! call(reach_error())",
        _ => return Err(Diagnostics::message("SV-COMP has no formula for this property")),
    };
    Ok(format!("CHECK( init({}()), LTL({formula}) )", context.semantics.entry()))
}

fn edges(trace: &Trace, sources: &Sources, file: &str) -> Vec<Data> {
    let function = |task: usize| trace.tasks[task].split('#').next().unwrap_or_default().to_owned();
    let mut edges = vec![vec![
        ("threadId", "0".to_owned()),
        ("createThread", "0".to_owned()),
        ("enterFunction", function(0)),
    ]];
    let mut open = None;
    for (position, step) in trace.steps.iter().enumerate() {
        let is_in_file = sources.file(step.span.file).name() == file;
        let mut edge = vec![("threadId", step.task.to_string())];
        edge.extend(is_in_file.then(|| ("startline", sources.line(step.span).to_string())));
        let (input, is_last) = (input_read(step, sources), position + 1 == trace.steps.len());
        if let Some(Event::Posts(child)) = step.event {
            edge.push(("createThread", child.to_string()));
            edges.extend([
                edge,
                vec![("threadId", child.to_string()), ("enterFunction", function(child))],
            ]);
            open = None;
            continue;
        }
        let orders = !step.shared.is_empty()
            || matches!(
                step.event,
                Some(Event::Locks | Event::Unlocks | Event::Joins(_) | Event::Races)
            );
        if is_in_file && (orders || input.is_some() || is_last) {
            // One run of a statement, with nothing in between, is one edge up to the input that it reads.
            let continues = open == Some(step.pass) && trace.steps[position - 1].pass == step.pass;
            open = input.is_none().then_some(step.pass);
            edges.pop_if(|_| continues);
            edge.extend(input.map(|assumption| ("assumption", assumption)));
            edges.push(edge);
        }
    }
    edges
}

/// `x == 5;` if the step gives a variable the value of a `__VERIFIER_nondet_` function.
fn input_read(step: &Step, sources: &Sources) -> Option<String> {
    let [(name, value)] = &step.writes[..] else { return None };
    let is_plain =
        name.chars().all(|c| c.is_alphanumeric() || c == '_') && value.parse::<i128>().is_ok();
    (is_plain && sources.text(step.span).contains("__VERIFIER_nondet_"))
        .then(|| format!("{name} == {value};"))
}

fn document(xml: &mut Writer<Vec<u8>>, graph: &Data, edges: &[Data]) -> io::Result<()> {
    xml.write_event(Xml::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let namespaces = [
        ("xmlns", "http://graphml.graphdrawing.org/xmlns"),
        ("xmlns:xsi", "http://www.w3.org/2001/XMLSchema-instance"),
    ];
    xml.create_element("graphml").with_attributes(namespaces).write_inner_content(|xml| {
        for (owner, ty, keys) in KEYS {
            for &key in keys {
                let attributes =
                    [("id", key), ("attr.name", key), ("attr.type", ty), ("for", owner)];
                xml.create_element("key").with_attributes(attributes).write_empty()?;
            }
        }
        xml.create_element("graph")
            .with_attribute(("edgedefault", "directed"))
            .write_inner_content(|xml| {
                data(xml, graph)?;
                node(xml, 0, Some("entry"))?;
                for (from, edge) in edges.iter().enumerate() {
                    node(xml, from + 1, (from + 1 == edges.len()).then_some("violation"))?;
                    let (source, target) = (format!("N{from}"), format!("N{}", from + 1));
                    let ends = [("source", &*source), ("target", &*target)];
                    xml.create_element("edge")
                        .with_attributes(ends)
                        .write_inner_content(|xml| data(xml, edge))?;
                }
                Ok(())
            })?;
        Ok(())
    })?;
    Ok(())
}

fn node(xml: &mut Writer<Vec<u8>>, number: usize, role: Option<&'static str>) -> io::Result<()> {
    let id = format!("N{number}");
    let node = xml.create_element("node").with_attribute(("id", &*id));
    match role {
        Some(role) => {
            node.write_inner_content(|xml| data(xml, &vec![(role, "true".to_owned())]))?
        }
        None => node.write_empty()?,
    };
    Ok(())
}

fn data(xml: &mut Writer<Vec<u8>>, data: &Data) -> io::Result<()> {
    for (key, value) in data {
        xml.create_element("data")
            .with_attribute(("key", *key))
            .write_text_content(BytesText::new(&printable(value)))?;
    }
    Ok(())
}
