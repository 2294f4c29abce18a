//! The members of the class, and the names in scope while one is translated.

use std::mem;

use foldhash::HashMap;

use super::ast::{Class, Expr, Kind, Member, TypeName};
use super::code::{Code, comma_separated, line_marker};
use super::imports::Imports;
use super::types::Type;
use super::{Checked, check_nesting, refuse, unsupported};
use crate::program::Entry;

/// Gives the Rhai for a class, and its public functions.
pub fn translate(source: &str, class: &Class) -> Checked<(String, Vec<Entry>)> {
    let mut translator = Translator::new(source, class)?;
    let mut entries = Vec::new();
    for (index, member) in class.members.iter().enumerate() {
        let result = translator.translate_member(index)?;
        entries.extend(entry(member, index, &translator.functions[index].parameters, result));
    }
    Ok((translator.rhai, entries))
}

/// A mapping can only call a function whose parameters can be read from strings.
fn entry(member: &Member, index: usize, parameters: &[Type], result: Type) -> Option<Entry> {
    let parameters = parameters.iter().map(|kind| kind.scalar()).collect::<Option<_>>()?;
    (member.is_def && !member.is_private && result != Type::Exception).then(|| Entry {
        name: member.definition.name.clone(),
        rhai_name: function_name(index),
        parameters,
        result: result.item().unwrap_or(result).scalar(),
        if_empty: None,
    })
}

/// Generated names cannot clash with Rhai's keywords or with the Java library.
fn function_name(index: usize) -> String {
    format!("f{index}")
}

struct Function {
    parameters: Vec<Type>,
    /// Declared, or known once the body is translated.
    result: Option<Type>,
    is_started: bool,
}

/// What is known inside one member.
#[derive(Default)]
pub struct Frame<'a> {
    member: usize,
    locals: Vec<(&'a str, Code)>,
    /// The type that `return` needs, where it is allowed.
    pub returns: Option<Type>,
}

pub struct Translator<'a> {
    class: &'a Class,
    pub imports: Imports<'a>,
    /// Strings skip the test for `null` in the many files that cannot make one.
    pub has_null: bool,
    pub frame: Frame<'a>,
    functions: Vec<Function>,
    overloads: HashMap<&'a str, Vec<usize>>,
    line_ends: Vec<usize>,
    variables: usize,
    depth: usize,
    rhai: String,
}

impl<'a> Translator<'a> {
    fn new(source: &str, class: &'a Class) -> Checked<Self> {
        let mut translator = Self {
            class,
            imports: Imports(&class.imports),
            has_null: source.contains("null") || source.contains("getMessage"),
            frame: Frame::default(),
            functions: Vec::new(),
            overloads: HashMap::default(),
            line_ends: source.match_indices('\n').map(|(at, _)| at).collect(),
            variables: 0,
            depth: 0,
            rhai: String::new(),
        };
        class.members.iter().try_for_each(|member| translator.declare(member))?;
        Ok(translator)
    }

    fn declare(&mut self, member: &'a Member) -> Checked<()> {
        let name = member.definition.name.as_str();
        if self.find_member(name, member.parameters.len()).is_some() {
            return unsupported(member.at, format!("a second `{name}` with as many parameters"));
        }
        let parameters =
            member.parameters.iter().map(|(_, kind)| Type::named(kind, &self.imports)).collect::<Checked<_>>()?;
        let result = self.declared_type(member.definition.declared.as_ref())?;
        self.overloads.entry(name).or_default().push(self.functions.len());
        self.functions.push(Function { parameters, result, is_started: false });
        Ok(())
    }

    pub fn declared_type(&self, name: Option<&TypeName>) -> Checked<Option<Type>> {
        name.map(|name| Type::named(name, &self.imports)).transpose()
    }

    /// Translates a member unless that is done, and gives the type of its result.
    fn translate_member(&mut self, index: usize) -> Checked<Type> {
        let member = &self.class.members[index];
        let declared = self.functions[index].result;
        if mem::replace(&mut self.functions[index].is_started, true) {
            let name = &member.definition.name;
            return declared
                .map_or_else(|| refuse(member.at, format!("`{name}` is recursive, so it needs a result type")), Ok);
        }
        let returns = declared.filter(|_| member.is_def);
        let outer = mem::replace(&mut self.frame, Frame { member: index, locals: Vec::new(), returns });
        let kinds = self.functions[index].parameters.clone();
        let parameters: Vec<_> =
            member.parameters.iter().zip(kinds).map(|((name, _), kind)| self.bind(name, kind)).collect();
        let body = self.value(&member.definition.body, declared)?;
        self.frame = outer;

        let (marker, name) = (self.marker(member.at), function_name(index));
        self.rhai += &format!("{marker}fn {name}({}) {{ {body} }}", comma_separated(&parameters));
        self.functions[index].result = Some(body.kind);
        Ok(body.kind)
    }

    /// Translates the right side of a definition.
    pub fn value(&mut self, body: &'a Expr, declared: Option<Type>) -> Checked<Code> {
        let code = self.expression(body)?;
        match declared {
            Some(kind) => code.convert(kind),
            None if code.kind == Type::Any => unsupported(body.at, "a value whose branches have different types"),
            None => Ok(code),
        }
    }

    pub fn expression(&mut self, expression: &'a Expr) -> Checked<Code> {
        let at = expression.at;
        self.depth += 1;
        check_nesting(at, self.depth)?;
        let code = match &expression.kind {
            Kind::Literal(literal) => Ok(Code::literal(at, literal)),
            Kind::Interpolation(pieces) => self.interpolation(at, pieces),
            Kind::Name(_) | Kind::Select(..) | Kind::New(_) => self.call(expression, &[]),
            Kind::Apply(callee, arguments) => self.call(callee, arguments),
            Kind::Not(operand) => Ok(Code::new(at, Type::Boolean, format!("(!{})", self.condition(operand)?))),
            Kind::Negate(operand) => self.negation(at, operand),
            Kind::Infix(left, operator, right) => self.infix(at, left, operator, right),
            Kind::Block(statements) => self.block(at, statements),
            Kind::If(condition, then, otherwise) => self.conditional(at, condition, then, otherwise.as_deref()),
            Kind::Match(subject, cases) => self.matching(at, subject, cases),
            Kind::Try(body, cases) => self.attempt(at, body, cases),
            Kind::Return(value) => self.early_return(at, value.as_deref()),
            Kind::Throw(exception) => {
                let exception = self.value(exception, Some(Type::Exception))?;
                Ok(self.throw(at, &exception.rhai))
            }
            Kind::Lambda(..) => unsupported(at, "a function as a value"),
        };
        self.depth -= 1;
        code
    }

    pub fn condition(&mut self, expression: &'a Expr) -> Checked<Code> {
        self.value(expression, Some(Type::Boolean))
    }

    pub fn marker(&self, at: usize) -> String {
        line_marker(self.line_ends.partition_point(|&end| end < at) + 1)
    }

    /// Code that can fail, marked with its line.
    pub fn located(&self, at: usize, kind: Type, rhai: &str) -> Code {
        Code::new(at, kind, self.marker(at) + rhai)
    }

    pub fn variable(&mut self, kind: Type) -> Code {
        self.variables += 1;
        Code::new(0, kind, format!("v{}", self.variables))
    }

    pub fn bind(&mut self, name: &'a str, kind: Type) -> Code {
        let variable = self.variable(kind);
        self.alias(name, &variable);
        variable
    }

    pub fn alias(&mut self, name: &'a str, variable: &Code) {
        self.frame.locals.push((name, variable.clone()));
    }

    /// Forgets the names that `inner` binds.
    pub fn scoped<T>(&mut self, inner: impl FnOnce(&mut Self) -> Checked<T>) -> Checked<T> {
        let outer = self.frame.locals.len();
        let result = inner(self);
        self.frame.locals.truncate(outer);
        result
    }

    pub fn local(&self, at: usize, name: &str) -> Option<Code> {
        let (_, variable) = self.frame.locals.iter().rfind(|(known, _)| *known == name)?;
        Some(Code { at, ..variable.clone() })
    }

    /// Tells whether the user's own code gives this name a meaning.
    pub fn is_defined(&self, name: &str) -> bool {
        self.local(0, name).is_some() || self.overloads.contains_key(name)
    }

    /// Tells whether a name stands for the class itself.
    pub fn is_class(&self, name: &str) -> bool {
        name == "this" || (name == self.class.name && !self.is_defined(name))
    }

    pub fn is_this(&self, expression: &Expr) -> bool {
        matches!(&expression.kind, Kind::Name(name) if self.is_class(name))
    }

    pub fn find_member(&self, name: &str, arity: usize) -> Option<usize> {
        self.overloads.get(name)?.iter().copied().find(|&index| self.functions[index].parameters.len() == arity)
    }

    /// A `val` of the class is a function too: being pure, it gives the same value every time.
    pub fn call_member(&mut self, at: usize, index: usize, arguments: Vec<Code>) -> Checked<Code> {
        let is_eager = |index: usize| !self.class.members[index].is_def && !self.class.members[index].is_lazy;
        if index >= self.frame.member && is_eager(index) && is_eager(self.frame.member) {
            return refuse(at, "this `val` is used before it has a value");
        }
        let function = &self.functions[index];
        let arguments = arguments.into_iter().zip(&function.parameters).map(|(argument, kind)| argument.convert(*kind));
        let arguments = comma_separated(&arguments.collect::<Checked<Vec<_>>>()?);
        let result = function.result.map_or_else(|| self.translate_member(index), Ok)?;
        Ok(self.located(at, result, &format!("{}({arguments})", function_name(index))))
    }
}
