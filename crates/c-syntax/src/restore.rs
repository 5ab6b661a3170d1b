//! Puts back into the tree what `respell` hid from the parser. `lang-c` has no visitor that can change a tree.

use lang_c::ast::*;
use lang_c::span::{Node, Span};

use crate::lex::universal_character;
use crate::respell::ENCODED_NAME;

/// A node's text as the program has it.
type Text<'a> = &'a dyn Fn(Span) -> String;

pub(crate) fn restore(ast: &mut TranslationUnit, text: Text) {
    ast.0.restore(text);
}

trait Restore {
    fn restore(&mut self, text: Text);
}

impl<T: Restore> Restore for Node<T> {
    fn restore(&mut self, text: Text) {
        self.node.restore(text);
    }
}

impl<T: Restore> Restore for Box<T> {
    fn restore(&mut self, text: Text) {
        (**self).restore(text);
    }
}

impl<T: Restore> Restore for Option<T> {
    fn restore(&mut self, text: Text) {
        self.iter_mut().for_each(|part| part.restore(text));
    }
}

impl<T: Restore> Restore for Vec<T> {
    fn restore(&mut self, text: Text) {
        self.iter_mut().for_each(|part| part.restore(text));
    }
}

impl Restore for Node<Identifier> {
    fn restore(&mut self, text: Text) {
        if !self.node.name.starts_with(ENCODED_NAME) {
            return;
        }
        let written = text(self.span);
        let mut parts = written.split('\\');
        self.node.name = parts.next().unwrap_or_default().to_owned();
        for escape in parts {
            let (letter, rest) = universal_character(escape).unwrap_or(('\\', escape));
            self.node.name.push(letter);
            self.node.name.push_str(rest);
        }
    }
}

impl Restore for Node<Constant> {
    fn restore(&mut self, text: Text) {
        if let Constant::Character(literal) = &mut self.node {
            literal.insert_str(0, text(self.span).split('\'').next().unwrap_or_default());
        }
    }
}

impl Restore for TypeOf {
    fn restore(&mut self, text: Text) {
        if let TypeOf::Expression(wrapper) = self {
            match &wrapper.node {
                Expression::SizeOfTy(size) => *self = TypeOf::Type(size.node.0.clone()),
                Expression::SizeOfVal(size) => *wrapper = (*size.node.0).clone(),
                _ => {}
            }
        }
        match self {
            TypeOf::Expression(expression) => expression.restore(text),
            TypeOf::Type(name) => name.restore(text),
        }
    }
}

/// Descends into these fields of structs.
macro_rules! fields {
    ($($name:ident { $($field:tt)* })*) => {$(
        impl Restore for $name {
            fn restore(&mut self, text: Text) {
                $(self.$field.restore(text);)*
            }
        }
    )*};
}

/// Descends into these variants of enums.
macro_rules! variants {
    ($($name:ident { $($variant:ident)* })*) => {$(
        impl Restore for $name {
            fn restore(&mut self, text: Text) {
                $(if let $name::$variant(part) = self {
                    return part.restore(text);
                })*
            }
        }
    )*};
}

fields! {
    AlignOf { 0 }
    ArrayDeclarator { size }
    Attribute { arguments }
    BinaryOperatorExpression { lhs rhs }
    CallExpression { callee arguments }
    CaseRange { low high }
    CastExpression { type_name expression }
    CompoundLiteral { type_name initializer_list }
    ConditionalExpression { condition then_expression else_expression }
    Declaration { specifiers declarators }
    Declarator { kind derived extensions }
    DoWhileStatement { statement expression }
    EnumType { identifier enumerators }
    Enumerator { identifier expression extensions }
    ForStatement { initializer condition step statement }
    FunctionDeclarator { parameters }
    FunctionDefinition { specifiers declarator declarations statement }
    GenericAssociationType { type_name expression }
    GenericSelection { expression associations }
    GnuAsmOperand { symbolic_name variable_name }
    GnuExtendedAsmStatement { outputs inputs }
    IfStatement { condition then_statement else_statement }
    InitDeclarator { declarator initializer }
    InitializerListItem { designation initializer }
    LabeledStatement { label statement }
    MemberExpression { expression identifier }
    OffsetDesignator { base members }
    OffsetOfExpression { type_name designator }
    ParameterDeclaration { specifiers declarator extensions }
    RangeDesignator { from to }
    SizeOfTy { 0 }
    SizeOfVal { 0 }
    StaticAssert { expression }
    StructDeclarator { declarator bit_width }
    StructField { specifiers declarators }
    StructType { identifier declarations }
    SwitchStatement { expression statement }
    TypeName { specifiers declarator }
    UnaryOperatorExpression { operand }
    VaArgExpression { va_list type_name }
    WhileStatement { expression statement }
}

variants! {
    ArraySize { VariableExpression StaticExpression }
    AsmStatement { GnuExtended }
    BlockItem { Declaration StaticAssert Statement }
    DeclarationSpecifier { TypeSpecifier Extension }
    DeclaratorKind { Identifier Declarator }
    DerivedDeclarator { Pointer Array Function KRFunction }
    Designator { Index Member Range }
    Expression {
        Identifier Constant GenericSelection Member Call CompoundLiteral SizeOfTy SizeOfVal AlignOf
        UnaryOperator Cast BinaryOperator Conditional Comma OffsetOf VaArg Statement
    }
    Extension { Attribute }
    ExternalDeclaration { Declaration StaticAssert FunctionDefinition }
    ForInitializer { Expression Declaration StaticAssert }
    GenericAssociation { Type Default }
    Initializer { Expression List }
    Label { Identifier Case CaseRange }
    OffsetMember { Member IndirectMember Index }
    PointerQualifier { Extension }
    SpecifierQualifier { TypeSpecifier Extension }
    Statement { Labeled Compound Expression If Switch While DoWhile For Goto Return Asm }
    StructDeclaration { Field StaticAssert }
    TypeSpecifier { Atomic Struct Enum TypedefName TypeOf }
}
