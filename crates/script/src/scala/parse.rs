//! From Scala source to its syntax tree.

use std::iter::Peekable;
use std::mem;

use pest::Parser;
use pest::error::{ErrorVariant, InputLocation};

use super::ast::{Case, Class, Definition, Expr, Kind, Literal, Member, Pattern, Statement, TypeName};
use super::{Checked, check_nesting, literal, refuse, unsupported};

#[derive(pest_derive::Parser)]
#[grammar = "scala/grammar.pest"]
struct Grammar;

type Pair<'a> = pest::iterators::Pair<'a, Rule>;

/// The parameter that `_.trim` leaves unnamed. No Scala name holds a space.
const UNNAMED: &str = "_ ";

pub fn class(source: &str) -> Checked<Class> {
    let pairs = Grammar::parse(Rule::file, source).or_else(|error| syntax_error(source, &error))?;
    let mut builder = Builder::default();
    let (mut name, mut members) = (String::new(), Vec::new());
    for pair in pairs {
        match pair.as_rule() {
            Rule::import => builder.import(pair),
            Rule::class => {
                for part in pair.into_inner() {
                    match part.as_rule() {
                        Rule::name => name = part.as_str().to_owned(),
                        Rule::import => builder.import(part),
                        Rule::member => members.push(builder.member(part)?),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    Ok(Class { name, imports: builder.imports, members })
}

fn syntax_error<T>(source: &str, error: &pest::error::Error<Rule>) -> Checked<T> {
    let (InputLocation::Pos(at) | InputLocation::Span((at, _))) = error.location;
    if matches!(error.variant, ErrorVariant::CustomError { .. }) {
        return unsupported(at, "nesting this deep");
    }
    let rest = source[at..].trim_start();
    let at = source.len() - rest.len();
    let word = rest.split(|c: char| !c.is_alphanumeric()).next().unwrap_or_default();
    match rest.chars().next() {
        None => refuse(source.trim_end().len(), "the file ends before its class is complete"),
        Some(symbol) if word.is_empty() => unsupported(at, format!("`{symbol}` in this place")),
        Some(_) => unsupported(at, format!("`{word}` in this place")),
    }
}

/// The children of a rule, taken in the order that the grammar fixes.
struct Parts<'a>(Peekable<pest::iterators::Pairs<'a, Rule>>);

impl<'a> Parts<'a> {
    fn of(pair: Pair<'a>) -> Self {
        Self(pair.into_inner().peekable())
    }

    fn required(&mut self) -> Pair<'a> {
        self.0.next().expect("the grammar requires this part")
    }

    fn text(&mut self) -> String {
        self.required().as_str().to_owned()
    }

    fn optional(&mut self, rule: Rule) -> Option<Pair<'a>> {
        self.0.next_if(|pair| pair.as_rule() == rule)
    }
}

fn start(pair: &Pair) -> usize {
    pair.as_span().start()
}

fn path(pair: Pair) -> String {
    pair.into_inner().map(|name| name.as_str()).collect::<Vec<_>>().join(".")
}

fn type_name(pair: Pair) -> TypeName {
    let at = start(&pair);
    let mut parts = Parts::of(pair);
    let path = path(parts.required());
    TypeName { at, path, argument: parts.0.next().map(|argument| Box::new(type_name(argument))) }
}

/// Scala ranks an operator by its first character.
fn precedence(operator: &str) -> usize {
    let ranks = ["|", "^", "&", "=!", "<>", ":", "+-", "*/%"];
    ranks.iter().position(|rank| operator.starts_with(|c| rank.contains(c))).map_or(0, |rank| rank + 1)
}

#[derive(Default)]
struct Builder {
    imports: Vec<String>,
    depth: usize,
    in_parentheses: bool,
    /// Uses of `_` in the innermost argument.
    placeholders: usize,
}

impl Builder {
    fn import(&mut self, pair: Pair) {
        let mut parts = Parts::of(pair);
        let base = path(parts.required());
        if parts.0.peek().is_none() {
            return self.imports.push(base);
        }
        self.imports.extend(parts.0.map(|member| format!("{base}.{}", member.as_str().replace('*', "_"))));
    }

    fn member(&mut self, pair: Pair) -> Checked<Member> {
        let at = start(&pair);
        let mut parts = Parts::of(pair);
        let modifiers: Vec<_> = std::iter::from_fn(|| parts.optional(Rule::modifier)).map(|m| m.as_str()).collect();
        let is_def = parts.optional(Rule::value_keyword).is_none();
        let name = parts.text();
        let parameters = parts.optional(Rule::parameters).into_iter().flat_map(Pair::into_inner).map(|pair| {
            let mut parts = Parts::of(pair);
            (parts.text(), type_name(parts.required()))
        });
        Ok(Member {
            at,
            is_def,
            is_lazy: modifiers.contains(&"lazy"),
            is_private: modifiers.iter().any(|modifier| !matches!(*modifier, "lazy" | "final")),
            parameters: parameters.collect(),
            definition: self.definition(name, parts)?,
        })
    }

    fn definition(&mut self, name: String, mut parts: Parts) -> Checked<Definition> {
        let declared = parts.optional(Rule::type_name).map(type_name);
        Ok(Definition { name, declared, body: self.expression(parts.required())? })
    }

    fn descend(&mut self, at: usize) -> Checked<()> {
        self.depth += 1;
        check_nesting(at, self.depth)
    }

    fn boxed(&mut self, pair: Pair) -> Checked<Box<Expr>> {
        self.expression(pair).map(Box::new)
    }

    fn expression(&mut self, pair: Pair) -> Checked<Expr> {
        let outer = (self.depth, self.in_parentheses);
        let expression = self.unguarded(pair);
        (self.depth, self.in_parentheses) = outer;
        expression
    }

    fn unguarded(&mut self, pair: Pair) -> Checked<Expr> {
        let (at, rule, text) = (start(&pair), pair.as_rule(), pair.as_str());
        self.descend(at)?;
        let mut parts = Parts::of(pair);
        let kind = match rule {
            Rule::operation => return self.operation(parts),
            Rule::operand => return self.operand(parts),
            Rule::parenthesized | Rule::block | Rule::spliced_block => {
                self.in_parentheses = rule == Rule::parenthesized;
                return self.expression(parts.required());
            }
            Rule::statements => Kind::Block(self.statements(parts)?),
            Rule::conditional => Kind::If(
                self.boxed(parts.required())?,
                self.boxed(parts.required())?,
                parts.0.next().map(|otherwise| self.boxed(otherwise)).transpose()?,
            ),
            Rule::attempt => Kind::Try(self.boxed(parts.required())?, self.cases(parts.required())?),
            Rule::return_ => Kind::Return(parts.0.next().map(|value| self.boxed(value)).transpose()?),
            Rule::throw => Kind::Throw(self.boxed(parts.required())?),
            Rule::lambda | Rule::block_lambda => {
                let parameter = parts.text();
                parts.optional(Rule::type_name);
                Kind::Lambda(parameter, self.boxed(parts.required())?)
            }
            Rule::interpolation => {
                Kind::Interpolation(parts.0.map(|piece| self.expression(piece)).collect::<Checked<_>>()?)
            }
            Rule::new => Kind::New(path(parts.required())),
            Rule::name => Kind::Name(text.to_owned()),
            Rule::this => Kind::Name("this".to_owned()),
            Rule::placeholder => {
                self.placeholders += 1;
                Kind::Name(UNNAMED.to_owned())
            }
            _ => Kind::Literal(match rule {
                Rule::number => literal::number(at, text)?,
                Rule::boolean => Literal::Boolean(text == "true"),
                Rule::character => literal::character(at, parts.required().as_str())?,
                Rule::string => literal::string(at, parts.required().as_str())?,
                Rule::short_piece | Rule::long_piece => literal::string(at, text)?,
                Rule::raw_string => Literal::String(parts.text()),
                Rule::dollar => Literal::String("$".to_owned()),
                Rule::null => Literal::Null,
                _ => return unsupported(at, format!("`{text}`")),
            }),
        };
        Ok(Expr { at, kind })
    }

    fn statements(&mut self, parts: Parts) -> Checked<Vec<Statement>> {
        self.in_parentheses = false;
        let mut statements = Vec::new();
        for pair in parts.0 {
            match pair.as_rule() {
                Rule::import => self.import(pair),
                Rule::value => {
                    let mut parts = Parts::of(pair);
                    statements.push(Statement::Value(self.definition(parts.text(), parts)?));
                }
                _ => statements.push(Statement::Expr(self.expression(pair)?)),
            }
        }
        Ok(statements)
    }

    fn operation(&mut self, mut parts: Parts) -> Checked<Expr> {
        let subject = self.infix(&mut parts, 0)?;
        let Some(cases) = parts.0.next() else { return Ok(subject) };
        Ok(Expr { at: start(&cases), kind: Kind::Match(Box::new(subject), self.cases(cases)?) })
    }

    fn infix(&mut self, parts: &mut Parts, weakest: usize) -> Checked<Expr> {
        let mut left = self.expression(parts.required())?;
        while let Some(pair) =
            parts.0.next_if(|pair| pair.as_rule() != Rule::cases && precedence(pair.as_str()) >= weakest)
        {
            let (at, operator) = (start(&pair), pair.as_str().to_owned());
            // Scala 2 starts a new statement here, and Scala 3 continues the last.
            if pair.as_rule() == Rule::leading_operator && matches!(&*operator, "+" | "-") && !self.in_parentheses {
                return refuse(
                    at,
                    format!("`{operator}` is ambiguous at the start of a line: move it to the end of the line before"),
                );
            }
            self.descend(at)?;
            let right = self.infix(parts, precedence(&operator) + usize::from(!operator.ends_with(':')))?;
            let kind = if pair.as_rule() == Rule::name {
                Kind::Apply(Box::new(Expr { at, kind: Kind::Select(Box::new(left), operator) }), vec![right])
            } else {
                Kind::Infix(Box::new(left), operator, Box::new(right))
            };
            left = Expr { at, kind };
        }
        Ok(left)
    }

    fn operand(&mut self, mut parts: Parts) -> Checked<Expr> {
        let prefix = parts.optional(Rule::prefix);
        let mut operand = self.expression(parts.required())?;
        for suffix in parts.0 {
            self.descend(start(&suffix))?;
            let mut at = operand.at;
            let kind = match suffix.as_rule() {
                Rule::of_strings => continue,
                Rule::selection => {
                    let name = Parts::of(suffix).required();
                    at = start(&name);
                    Kind::Select(Box::new(operand), name.as_str().to_owned())
                }
                Rule::block => Kind::Apply(Box::new(operand), vec![self.argument(suffix)?]),
                _ => {
                    let arguments = suffix.into_inner().map(|argument| self.argument(argument));
                    Kind::Apply(Box::new(operand), arguments.collect::<Checked<_>>()?)
                }
            };
            operand = Expr { at, kind };
        }
        let Some(prefix) = prefix else { return Ok(operand) };
        let apply = if prefix.as_str() == "!" { Kind::Not } else { Kind::Negate };
        Ok(Expr { at: start(&prefix), kind: apply(Box::new(operand)) })
    }

    /// An argument that holds a `_` is a function, unless it is the `_` alone.
    fn argument(&mut self, pair: Pair) -> Checked<Expr> {
        let at = start(&pair);
        let outer_placeholders = mem::take(&mut self.placeholders);
        let outer_parentheses = mem::replace(&mut self.in_parentheses, true);
        let argument = self.expression(pair)?;
        self.in_parentheses = outer_parentheses;
        match (mem::replace(&mut self.placeholders, outer_placeholders), &argument.kind) {
            (0, _) => Ok(argument),
            (1, Kind::Name(_)) => {
                self.placeholders += 1;
                Ok(argument)
            }
            (1, _) => Ok(Expr { at, kind: Kind::Lambda(UNNAMED.to_owned(), Box::new(argument)) }),
            _ => unsupported(at, "a function of several `_` parameters"),
        }
    }

    fn cases(&mut self, pair: Pair) -> Checked<Vec<Case>> {
        pair.into_inner().map(|case| self.case(case)).collect()
    }

    fn case(&mut self, pair: Pair) -> Checked<Case> {
        let at = start(&pair);
        let mut parts = Parts::of(pair);
        let mut patterns = Vec::new();
        while let Some(pattern) = parts.0.next_if(|pair| !matches!(pair.as_rule(), Rule::guard | Rule::statements)) {
            patterns.push(self.pattern(pattern)?);
        }
        let guard = parts.optional(Rule::guard).map(|guard| self.expression(Parts::of(guard).required()));
        Ok(Case { at, patterns, guard: guard.transpose()?, body: self.expression(parts.required())? })
    }

    fn pattern(&mut self, pair: Pair) -> Checked<Pattern> {
        let mut parts = Parts::of(pair.clone());
        Ok(match pair.as_rule() {
            Rule::extractor => Pattern::Extract(path(parts.required()), parts.text()),
            Rule::capture => match (parts.required(), parts.0.next()) {
                (name, None) if name.as_str().starts_with(char::is_uppercase) => Pattern::Equal(self.expression(name)?),
                (name, class) => Pattern::Capture(name.as_str().to_owned(), class.map(path)),
            },
            _ => Pattern::Equal(self.expression(pair)?),
        })
    }
}
