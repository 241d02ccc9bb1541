//! Typed indices into the model's flat arrays.

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(u32);

        impl $name {
            /// The id at this position, counted from 0.
            #[inline]
            pub const fn new(index: usize) -> Self {
                Self(index as u32)
            }

            /// Its position, counted from 0 and without gaps.
            #[inline]
            pub const fn index(self) -> usize {
                self.0 as usize
            }
        }
    };
}

index_type! {
    /// A task. Ids sort in *task order*: by submit time, then by row.
    TaskId
}
index_type! {
    /// A resource. Ids sort in the order in which resources were declared.
    ResourceId
}
index_type! {
    /// A class of resources; [`Grid::class_name`](super::Grid::class_name) gives its text.
    ClassId
}
index_type! {
    /// A key that narrows a class; [`Grid::key_name`](super::Grid::key_name) gives its text.
    KeyId
}
index_type! {
    /// A workflow: one file of dependent tasks, or one copy of it.
    WorkflowId
}
index_type! {
    /// The owner of tasks; [`Grid::user_name`](super::Grid::user_name) gives its text.
    UserId
}
