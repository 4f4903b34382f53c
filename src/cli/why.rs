//! `why`: what an object waits for, down to the root cause.

use super::{Context, Outcome};

#[derive(clap::Args)]
pub struct Why {
    /// The object, as kubectl takes it
    #[arg(value_name = "KIND/NAME", required = true, num_args = 1..=2)]
    object: Vec<String>,
}

impl Why {
    pub async fn run(self, context: &Context) -> Outcome {
        let cluster = context.connect(&context.settings()?.config).await?;
        let object = context.object(&cluster, &self.object).await?.reference();
        Err(format!("cannot follow the waits of {object} yet").into())
    }
}
