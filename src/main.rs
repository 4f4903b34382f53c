mod config; mod diagnose; mod object; mod plan; mod rule; mod text; mod incident; mod cluster; mod write; mod engine;
fn main() {}
