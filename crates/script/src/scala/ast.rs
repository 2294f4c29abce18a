//! The syntax tree of the subset. Each `at` is a byte offset into the source.

pub struct Class {
    pub name: String,
    /// Full names, with `_` as the last part of a wildcard.
    pub imports: Vec<String>,
    pub members: Vec<Member>,
}

/// A `def`, or a `val` of the class.
pub struct Member {
    pub at: usize,
    pub is_def: bool,
    pub is_lazy: bool,
    pub is_private: bool,
    pub parameters: Vec<(String, TypeName)>,
    pub definition: Definition,
}

/// `name: Type = body`
pub struct Definition {
    pub name: String,
    pub declared: Option<TypeName>,
    pub body: Expr,
}

pub struct TypeName {
    pub at: usize,
    pub path: String,
    pub argument: Option<Box<TypeName>>,
}

pub struct Expr {
    pub at: usize,
    pub kind: Kind,
}

pub enum Kind {
    Literal(Literal),
    /// `s"…"`, as its pieces.
    Interpolation(Vec<Expr>),
    /// A name, or `this`.
    Name(String),
    /// `receiver.name`
    Select(Box<Expr>, String),
    /// `callee(arguments)`
    Apply(Box<Expr>, Vec<Expr>),
    /// `new path`, whose arguments are an `Apply` around it.
    New(String),
    Not(Box<Expr>),
    Negate(Box<Expr>),
    Infix(Box<Expr>, String, Box<Expr>),
    Block(Vec<Statement>),
    If(Box<Expr>, Box<Expr>, Option<Box<Expr>>),
    Match(Box<Expr>, Vec<Case>),
    Try(Box<Expr>, Vec<Case>),
    Return(Option<Box<Expr>>),
    Throw(Box<Expr>),
    /// `parameter => body`
    Lambda(String, Box<Expr>),
}

#[derive(Clone)]
pub enum Literal {
    String(String),
    Char(u16),
    Int(i32),
    Long(i64),
    Double(f64),
    Boolean(bool),
    Null,
}

pub enum Statement {
    Value(Definition),
    Expr(Expr),
}

/// `case a | b if guard => body`
pub struct Case {
    pub at: usize,
    pub patterns: Vec<Pattern>,
    pub guard: Option<Expr>,
    pub body: Expr,
}

pub enum Pattern {
    /// A literal, or the capitalised name of a value.
    Equal(Expr),
    /// `name` or `name: Class`, where the name may be `_`.
    Capture(String, Option<String>),
    /// `Extractor(name)`
    Extract(String, String),
}

impl Expr {
    /// The dotted name that this expression spells, such as `Integer.parseInt`.
    pub fn path(&self) -> Option<String> {
        match &self.kind {
            Kind::Name(name) => Some(name.clone()),
            Kind::Select(receiver, name) => Some(format!("{}.{name}", receiver.path()?)),
            _ => None,
        }
    }
}
