//! Finds the files that the arguments stand for, here or on each host.

use std::collections::BTreeMap;
use std::path::PathBuf;

use brc_common::{Cause, Error, Omission, Result, hosted};
use brc_inquiry::{Catalogue, List, Listed};

use super::context::Context;
use super::parallel::map_in_parallel;

#[derive(Default)]
pub struct Inventory {
    /// By the hosts file, and then as the arguments have them.
    pub files: Vec<Listed>,
    pub passed_over: BTreeMap<Omission, Vec<PathBuf>>,
    pub hosts_without_files: Vec<String>,
}

pub fn list(arguments: &[PathBuf], context: &Context) -> Result<Inventory> {
    let options = context.options;
    let hosts: Vec<_> = match options.fleet {
        Some(fleet) => fleet.sites().map(|site| Some(&*site.name)).collect(),
        None => vec![None],
    };
    let catalogues = map_in_parallel(&hosts, true, |_, &host| {
        context.ask(&List {
            arguments: arguments.iter().map(|own| hosted::join(host, own).into()).collect(),
            memory_limit: options.memory_limit,
            // A state knows which archives are copies, also of files that have grown or are gone.
            keeps_packed_copies: options.is_resumed(),
            allows_unmatched: host.is_some(),
        })
    })?;
    let is_nowhere = |index: &usize| catalogues.iter().all(|own| own.unmatched.contains(index));
    if let Some(index) = (0..arguments.len()).find(is_nowhere) {
        return Err(Error::io(&arguments[index], Cause::OnNoHost));
    }
    let mut inventory = Inventory::default();
    for (host, Catalogue { files, passed_over, .. }) in hosts.into_iter().zip(catalogues) {
        inventory.hosts_without_files.extend(host.filter(|_| files.is_empty()).map(Into::into));
        inventory.files.extend(files);
        for (why, name) in passed_over {
            inventory.passed_over.entry(why).or_default().push(name.into());
        }
    }
    Ok(inventory)
}
