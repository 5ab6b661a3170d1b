//! Programs with one way to fail: each segment hands a baton to the next, and the last one fails.

use std::fmt;

use fastrand::Rng;

/// The steps of each task. The first task is `main`, and a task comes after the one that posts it.
pub struct Relay {
    pub tasks: Vec<Vec<Step>>,
    /// The baton that stands for the failure.
    pub failure: u8,
}

#[derive(Clone, Copy)]
pub enum Step {
    Yield,
    /// Goes on only if the baton is this, and adds one to it.
    Leg(u8),
    Post(usize),
}

impl Relay {
    /// Tasks are posted at any time and depth, and some never run.
    pub fn random(rng: &mut Rng) -> Relay {
        let (legs, most_tasks) = (rng.u8(3..=11), rng.usize(2..=5));
        let mut relay = Relay { tasks: vec![vec![]], failure: 0 };
        for _ in 0..legs {
            let runner = rng.usize(..relay.tasks.len());
            relay.add_leg(runner);
            while relay.tasks.len() < most_tasks && rng.u32(..5) < 3 {
                relay.add_post(runner);
            }
        }
        relay
    }

    /// `main` posts all the others at once, and they run in turn.
    pub fn fan_out(children: usize) -> Relay {
        let mut relay = Relay { tasks: vec![vec![]], failure: 0 };
        relay.add_leg(0);
        for child in 1..=children {
            relay.add_post(0);
            relay.add_leg(child);
        }
        relay.tasks[0].extend([Step::Yield].repeat(children));
        relay
    }

    /// A task that never runs counts as one.
    pub fn segments(&self) -> u32 {
        let yields = self.tasks.iter().flatten().filter(|step| matches!(step, Step::Yield));
        (self.tasks.len() + yields.count()) as u32
    }

    fn add_leg(&mut self, task: usize) {
        let steps = &mut self.tasks[task];
        steps.extend((!steps.is_empty()).then_some(Step::Yield));
        steps.push(Step::Leg(self.failure));
        self.failure += 1;
    }

    fn add_post(&mut self, parent: usize) {
        let child = self.tasks.len();
        self.tasks[parent].push(Step::Post(child));
        self.tasks.push(vec![]);
    }
}

/// The `.cp` program.
impl fmt::Display for Relay {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "var baton: u8 := 0")?;
        for (task, steps) in self.tasks.iter().enumerate() {
            let name = if task == 0 { "main".to_owned() } else { format!("p{task}") };
            writeln!(f, "proc {name}() begin")?;
            // The failure comes at the end of its segment, after that one's posts.
            let check = format!("assert baton != {}", self.failure);
            for step in steps {
                match step {
                    Step::Yield => writeln!(f, "  {check}; yield;")?,
                    Step::Leg(leg) => writeln!(f, "  assume baton = {leg}; baton := baton + 1;")?,
                    Step::Post(child) => writeln!(f, "  post p{child}();")?,
                }
            }
            writeln!(f, "  {check}\nend")?;
        }
        Ok(())
    }
}
