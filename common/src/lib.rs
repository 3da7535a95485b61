//! Types and rules that the coordinator and the workers share.
