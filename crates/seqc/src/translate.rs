//! `seqc translate`.

use seqc_ir::{Diagnostic, Outcome, Program, RunCommand, Sources};
use seqc_seqtrans::Goal;

use crate::options::{Limit, MODULAR, name_of};
use crate::reading::Reading;
use crate::report::{Bounds, Context, unbounded_places, words};
use crate::stats::Stats;
use crate::stored::source_map;
use crate::subject::{Subject, has_int};
use crate::{Diagnostics, Input, Observer, Options, Target, with_deep_stack};

pub const DEFAULT_UNWIND: u32 = 3;

/// A sequential program, as text.
#[derive(Debug)]
pub struct Translation {
    pub(crate) text: String,
    pub(crate) source_map: source_map::SourceMap,
}

impl Translation {
    /// The Boogie or C file.
    pub fn text(&self) -> &str {
        &self.text
    }

    /// What [`explain`](crate::explain) needs to read a verifier's output on it, as JSON.
    pub fn source_map(&self) -> String {
        self.source_map.to_json()
    }
}

/// Makes the sequential program that fails exactly when `input` has a bug within the bounds.
pub fn translate(
    input: &Input,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Translation, Diagnostics> {
    let target = options.emit.unwrap_or(Target::Boogie);
    if options.scheme.as_deref() == Some(MODULAR) {
        return crate::prove::translate(input, options, target, observer);
    }
    let scheme = options.scheme(if target == Target::C { "lazy" } else { "eager" })?;
    let limit = options.limit()?.unwrap_or(Limit::usual(scheme.bound));
    let int_bits = target.is_bit_precise().then(|| options.int_bits());
    with_deep_stack(|| {
        let stats = Stats::new(options, observer);
        let subject = stats.timed("front end", || {
            Subject::compile(input, Reading::of(options, observer)?, int_bits, observer)
        })?;
        let mut unwinding = subject.unwinding(options.unwind, &options.unwind_loops)?;
        let Subject { context, mut program, properties, preprocessed } = subject;
        let int_bits = int_bits.filter(|_| has_int(&program));
        for (span, name) in context.opaque.iter() {
            let place = context.place(*span);
            observer.note(&format!("`{name}`, called at {place}, {}", words::OPAQUE));
        }
        let error = |diagnostic: Diagnostic| Diagnostics::new(&context.sources, [diagnostic]);

        unwinding.depth.get_or_insert(DEFAULT_UNWIND);
        seqc_seqtrans::bound(&mut program, &unwinding);
        let open = unbounded_places(&program);
        let by_default = open.iter().find(|place| !unwinding.loops.contains_key(place));
        let unwind = options.unwind.or_else(|| {
            by_default.map(|&place| {
                let place = context.place(place);
                observer.note(&format!(
                    "using --unwind {DEFAULT_UNWIND}, as {place} has no constant bound"
                ));
                DEFAULT_UNWIND
            })
        });
        let bounds = Bounds {
            limit: Some(limit),
            unwind,
            loops: options.unwind_loops.clone(),
            int_bits,
            store_buffer: context.reading.store_buffer,
            part: options.part,
        };

        let goal = Goal::Bugs(&properties);
        let sequential = seqc_seqtrans::sequentialize(
            program,
            scheme,
            limit.value,
            int_bits,
            &goal,
            options.tuning()?,
        )
        .map_err(error)?;
        stats.translation(&bounds, &goal, &sequential.work);
        let header = header(&context, scheme.name, &bounds);
        let text = stats.timed("back end", || {
            target.emit(&sequential.program, &context.sources, &header, options.int_bits())
        });
        let source_map = source_map::Contents {
            input: preprocessed.unwrap_or_else(|| input.clone()),
            reading: context.reading.clone(),
            target,
            scheme: scheme.name.to_owned(),
            bounds,
            constant_loops_in_full: unwinding.constant_loops_in_full,
            legend: sequential.legend,
        };
        Ok(Translation { text: text.map_err(error)?, source_map: source_map.into() })
    })
}

/// The lines that an emitted file starts with.
pub fn header(
    Context { input, reading, .. }: &Context,
    scheme: &str,
    bounds: &Bounds,
) -> Vec<String> {
    let checked: Vec<String> = reading.properties.iter().map(name_of).collect();
    let (files, bounds) = (Vec::from_iter(input.names()), bounds.to_string());
    let mut lines = vec![
        format!("Made by seqc {} from {}", env!("CARGO_PKG_VERSION"), files.join(", ")),
        format!("scheme: {scheme}"),
        format!("bounds: {}", if bounds.is_empty() { "none" } else { &bounds }),
        format!("properties: {}", checked.join(", ")),
    ];
    lines.extend(
        reading.store_buffer.map(|_| format!("memory model: {}", name_of(&reading.memory_model))),
    );
    lines
}

/// The back ends, behind one face.
impl Target {
    pub(crate) fn is_bit_precise(self) -> bool {
        self == Target::C
    }

    pub(crate) fn emit(
        self,
        program: &Program,
        sources: &Sources,
        header: &[String],
        int_bits: u8,
    ) -> Result<String, Diagnostic> {
        match self {
            Target::Boogie => seqc_backend_boogie::emit(program, sources, header),
            Target::C if let Some(&axiom) = program.theory.unstated.first() => {
                Err(Diagnostic::error("C cannot express this")
                    .at(axiom)
                    .help("use `--emit boogie` or `--verifier boogie`"))
            }
            Target::C => seqc_backend_c::emit(program, sources, header, int_bits),
        }
    }

    pub(crate) fn commands(self, program: &Program) -> Vec<RunCommand> {
        match self {
            Target::Boogie => seqc_backend_boogie::commands(program),
            Target::C => seqc_backend_c::commands(program),
        }
    }

    pub(crate) fn read(self, output: &str) -> Option<Outcome> {
        match self {
            Target::Boogie => seqc_backend_boogie::read(output),
            Target::C => seqc_backend_c::read(output),
        }
    }
}
